#include "walk/stops.h"

struct place {
    char *name; /* of a method, or of a file */
    int line;   /* 0 for a method */
};

struct candidate {
    struct js_stop stop;
    size_t scope; /* that matches */
};

/* Whether NAME is all of FULL, or its end from a dot on. */
static bool is_named(const char *full, const char *name)
{
    return g_str_has_suffix(full, name) &&
           (strlen(full) == strlen(name) || full[strlen(full) - strlen(name) - 1] == '.');
}

/* Cart.java, or shop/Cart.java. */
static bool is_in_file(const struct js_method *method, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (g_strcmp0(method->source_file, slash ? slash + 1 : path) != 0)
        return false;
    if (!slash)
        return true;
    const char *last_dot = strrchr(method->class_name, '.');
    g_autofree char *package =
        g_strndup(method->class_name, last_dot ? last_dot - method->class_name : 0);
    g_autofree char *wanted = g_strdelimit(g_strndup(path, slash - path), "/", '.');
    return is_named(package, wanted);
}

static bool matches(const struct js_scope *scope, const struct place *place)
{
    return place->line
               ? scope->position.line == place->line && is_in_file(scope->method, place->name)
               : is_named(scope->method->full_name, place->name);
}

/* Whether both are in one copy of the method: the same calls lead there. */
static bool is_same_copy(const struct candidate *a, const struct candidate *b)
{
    size_t callers = a->stop.site->scope_count - a->scope;
    if (callers != b->stop.site->scope_count - b->scope)
        return false;
    for (size_t i = 0; i < callers; i++) {
        const struct js_scope *left = &a->stop.site->scopes[a->scope + i];
        const struct js_scope *right = &b->stop.site->scopes[b->scope + i];
        if (left->method != right->method || (i && left->position.bci != right->position.bci))
            return false;
    }
    return true;
}

static bool comes_before(const struct candidate *a, const struct candidate *b)
{
    for (size_t i = 0; i <= MIN(a->scope, b->scope); i++) {
        int left = a->stop.site->scopes[a->scope - i].position.bci;
        int right = b->stop.site->scopes[b->scope - i].position.bci;
        if (left != right)
            return left < right;
    }
    return a->scope < b->scope;
}

static void search_code(struct js_runtime *runtime, const struct js_code *code,
                        const struct place *place, GArray *found, js_error **error)
{
    g_autoptr(GArray) stops = g_array_new(false, false, sizeof(struct js_stop));
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    runtime->ops->list_stops(runtime, code, stops, error);
    for (guint i = 0; i < stops->len; i++) {
        struct candidate candidate = {g_array_index(stops, struct js_stop, i), 0};
        for (; candidate.scope < candidate.stop.site->scope_count; candidate.scope++) {
            if (matches(&candidate.stop.site->scopes[candidate.scope], place))
                g_array_append_val(candidates, candidate);
        }
    }
    const struct candidate *all = (const struct candidate *)candidates->data;
    for (guint i = 0; i < candidates->len; i++) {
        bool is_first = true;
        for (guint j = 0; j < candidates->len && is_first; j++)
            is_first = !is_same_copy(&all[i], &all[j]) || !comes_before(&all[j], &all[i]);
        struct jitscope_stop stop = {all[i].stop.pc, code->id,
                                     all[i].stop.site->scopes[all[i].scope].position};
        if (is_first)
            g_array_append_val(found, stop);
    }
}

bool js_find_stops(struct js_runtime *runtime, const GPtrArray *codes, const char *text,
                   GArray *found, js_error **error)
{
    const char *colon = strrchr(text, ':');
    g_autofree char *name = g_strndup(text, colon ? (size_t)(colon - text) : strlen(text));
    gint64 line = 0;
    if (!*name ||
        (colon && !g_ascii_string_to_signed(colon + 1, 10, 1, UINT16_MAX, &line, nullptr)))
        return js_fail(error, JITSCOPE_ERROR_USAGE,
                       "expected a method such as shop.Cart.total, or a line such as Cart.java:41");
    struct place place = {name, (int)line};
    for (guint i = 0; i < codes->len && !*error; i++) {
        const struct js_code *code = codes->pdata[i];
        if (code->compiler && !code->is_retired)
            search_code(runtime, code, &place, found, error);
    }
    return !*error;
}

bool js_select_code(struct js_runtime *runtime, const char *query, GPtrArray *codes,
                    js_error **error)
{
    guint64 address;
    if (query && g_str_has_prefix(query, "0x") &&
        g_ascii_string_to_unsigned(query + 2, 16, 0, UINT64_MAX, &address, nullptr)) {
        const struct js_code *code = runtime->ops->code_at(runtime, address, error);
        if (code)
            g_ptr_array_add(codes, (gpointer)code);
        return code;
    }
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    size_t skipped = 0;
    runtime->ops->list_code(runtime, all, &skipped, error);
    runtime->lacks_parts |= skipped > 0;
    if (skipped)
        js_target_warn(runtime->target, "%zu pieces of code cannot be read", skipped);
    for (guint i = 0; i < all->len; i++) {
        if (!query || is_named(((const struct js_code *)all->pdata[i])->name, query))
            g_ptr_array_add(codes, all->pdata[i]);
    }
    if (query && !codes->len)
        js_fail(
            error, JITSCOPE_ERROR_NOT_FOUND,
            "no code is named %s: it is only interpreted or inlined so far, or has another name",
            query);
    return !*error;
}

bool js_read_sites(struct js_runtime *runtime, const struct js_code *code, GArray *sites,
                   js_error **error)
{
    g_autoptr(GArray) pcs = g_array_new(false, false, sizeof(uint64_t));
    runtime->ops->list_sites(runtime, code, pcs, error);
    for (guint i = 0; i < pcs->len && !*error; i++) {
        struct js_stop each = {g_array_index(pcs, uint64_t, i), nullptr};
        each.site = runtime->ops->site_at(runtime, code, each.pc, error);
        if (each.site)
            g_array_append_val(sites, each);
    }
    return !*error;
}
