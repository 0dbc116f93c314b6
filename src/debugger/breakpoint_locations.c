#include "debugger/breakpoint_locations.h"

#include "code/lookup.h"

struct candidate {
    struct js_pc_site at;
    size_t scope; /* the index of the scope that matches the spec */
};

static bool matches(const struct js_scope *scope, const struct js_location_spec *spec)
{
    return js_spec_selects(spec, scope->method) &&
           (!spec->line || scope->position.line == spec->line);
}

/* Whether A and B are in the same copy of a method, which means that the same calls lead there. */
static bool is_same_copy(const struct candidate *a, const struct candidate *b)
{
    size_t callers = a->at.site->scope_count - a->scope;
    if (callers != b->at.site->scope_count - b->scope)
        return false;
    for (size_t i = 0; i < callers; i++) {
        const struct js_scope *left = &a->at.site->scopes[a->scope + i];
        const struct js_scope *right = &b->at.site->scopes[b->scope + i];
        if (left->method != right->method || (i && left->position.bci != right->position.bci))
            return false;
    }
    return true;
}

/* Orders two candidates in one copy of a method by their bytecode indexes. */
static bool comes_before(const struct candidate *a, const struct candidate *b)
{
    for (size_t i = 0; i <= MIN(a->scope, b->scope); i++) {
        int left = a->at.site->scopes[a->scope - i].position.bci;
        int right = b->at.site->scopes[b->scope - i].position.bci;
        if (left != right)
            return left < right;
    }
    return a->scope < b->scope;
}

static void search_code(struct js_runtime *runtime, const struct js_code *code,
                        const struct js_location_spec *spec, GArray *found, js_error **error)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct js_pc_site));
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    runtime->code->list_breakpoint_sites(runtime, code, sites, error);
    for (guint i = 0; i < sites->len; i++) {
        struct candidate candidate = {g_array_index(sites, struct js_pc_site, i), 0};
        for (; candidate.scope < candidate.at.site->scope_count; candidate.scope++) {
            if (matches(&candidate.at.site->scopes[candidate.scope], spec))
                g_array_append_val(candidates, candidate);
        }
    }
    const struct candidate *all = (const struct candidate *)candidates->data;
    for (guint i = 0; i < candidates->len; i++) {
        bool is_first = true;
        for (guint j = 0; j < candidates->len && is_first; j++)
            is_first = !is_same_copy(&all[i], &all[j]) || !comes_before(&all[j], &all[i]);
        const struct jitscope_position *position = &all[i].at.site->scopes[all[i].scope].position;
        struct js_breakpoint_location location = {code->id, all[i].at.pc, position->line,
                                                  position->inlined};
        if (is_first)
            g_array_append_val(found, location);
    }
}

bool js_find_breakpoint_locations(struct js_runtime *runtime, const struct js_location_spec *spec,
                                  uint64_t within, GArray *found, js_error **error)
{
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    if (within)
        g_ptr_array_add(codes, (gpointer)runtime->code->code_at(runtime, within, error));
    else
        js_select_code(runtime, nullptr, codes, error);
    for (guint i = 0; i < codes->len && !*error; i++) {
        const struct js_code *code = codes->pdata[i];
        if (code->compiler && !code->is_not_entrant)
            search_code(runtime, code, spec, found, error);
    }
    return !*error;
}
