#include "code/lookup.h"

bool js_name_matches(const char *full, const char *name)
{
    return g_str_has_suffix(full, name) &&
           (strlen(full) == strlen(name) || full[strlen(full) - strlen(name) - 1] == '.');
}

bool js_select_code(struct js_runtime *runtime, const char *query, GPtrArray *codes,
                    js_error **error)
{
    guint64 address;
    if (query && g_str_has_prefix(query, "0x") &&
        g_ascii_string_to_unsigned(query + 2, 16, 0, UINT64_MAX, &address, nullptr)) {
        const struct js_code *code = runtime->code->code_at(runtime, address, error);
        if (code)
            g_ptr_array_add(codes, (gpointer)code);
        return code;
    }
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    size_t skipped = 0;
    runtime->code->list_code(runtime, all, &skipped, error);
    runtime->is_partial |= skipped > 0;
    if (skipped)
        js_target_warn(runtime->target, "%zu pieces of code cannot be read", skipped);
    for (guint i = 0; i < all->len; i++) {
        if (!query || js_name_matches(((const struct js_code *)all->pdata[i])->name, query))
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
    runtime->code->list_sites(runtime, code, pcs, error);
    for (guint i = 0; i < pcs->len && !*error; i++) {
        struct js_pc_site each = {g_array_index(pcs, uint64_t, i), nullptr};
        each.site = runtime->code->site_at(runtime, code, each.pc, error);
        if (each.site)
            g_array_append_val(sites, each);
    }
    return !*error;
}
