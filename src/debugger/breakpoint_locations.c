#include "debugger/breakpoint_locations.h"

#include "code/lookup.h"

struct place {
    char *name; /* of a method, or of a file */
    int line;   /* 0 for a method */
};

struct candidate {
    struct js_pc_site stop;
    size_t scope; /* that matches */
};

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
    return js_name_matches(package, wanted);
}

static bool matches(const struct js_scope *scope, const struct place *place)
{
    return place->line
               ? scope->position.line == place->line && is_in_file(scope->method, place->name)
               : js_name_matches(scope->method->full_name, place->name);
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
    g_autoptr(GArray) stops = g_array_new(false, false, sizeof(struct js_pc_site));
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    runtime->code->list_breakpoint_sites(runtime, code, stops, error);
    for (guint i = 0; i < stops->len; i++) {
        struct candidate candidate = {g_array_index(stops, struct js_pc_site, i), 0};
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
        struct jitscope_breakpoint_location stop = {
            all[i].stop.pc, code->id, all[i].stop.site->scopes[all[i].scope].position};
        if (is_first)
            g_array_append_val(found, stop);
    }
}

bool js_find_breakpoint_locations(struct js_runtime *runtime, const GPtrArray *codes,
                                  const char *text, GArray *found, js_error **error)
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
