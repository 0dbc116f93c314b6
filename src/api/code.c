/* Public functions that find compiled code, and explain code, frames and addresses. */
#include "text/code.h"
#include "api/vm.h"
#include "code/lookup.h"
#include "hotspot/vm.h"
#include "text/explain.h"

jitscope_error *jitscope_open_library(const char *path, jitscope_vm **vm)
{
    js_error *error = nullptr;
    struct js_target *target = js_library_open(path, &error);
    struct js_runtime *runtime = target ? hs_open_library(target, &error) : nullptr;
    if (runtime)
        *vm = js_vm_create(runtime);
    else
        js_target_destroy(target);
    return error;
}

jitscope_error *jitscope_positions_at(jitscope_vm *vm, uint64_t pc,
                                      const struct jitscope_position **positions, size_t *count)
{
    js_error *error = nullptr;
    struct js_runtime *runtime = vm->runtime;
    const struct js_code *code = js_require_pause(vm->target, &error)
                                     ? runtime->code->code_at(runtime, pc, &error)
                                     : nullptr;
    const struct js_site *site = code ? runtime->code->site_at(runtime, code, pc, &error) : nullptr;
    if (!site)
        return error;
    struct jitscope_position *list =
        js_arena_new(&runtime->epoch->arena, struct jitscope_position, site->scope_count);
    for (size_t i = 0; i < site->scope_count; i++)
        list[i] = site->scopes[i].position;
    *positions = list;
    *count = site->scope_count;
    return nullptr;
}

struct query {
    const char *method;
    int bci, line;
};

static bool has_match(const struct js_site *site, const struct query *query)
{
    for (size_t i = 0; i < site->scope_count; i++) {
        const struct js_scope *scope = &site->scopes[i];
        if ((query->bci < 0 || scope->position.bci == query->bci) &&
            (query->line < 0 || scope->position.line == query->line) &&
            strcmp(scope->method->full_name, query->method) == 0)
            return true;
    }
    return false;
}

static void search_code(struct js_runtime *runtime, const struct js_code *code,
                        const struct query *query, GArray *matches, js_error **error)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct js_pc_site));
    js_read_sites(runtime, code, sites, error);
    for (guint i = 0; i < sites->len; i++) {
        const struct js_pc_site *each = &g_array_index(sites, struct js_pc_site, i);
        if (has_match(each->site, query))
            g_array_append_val(matches, each->pc);
    }
}

jitscope_error *jitscope_addresses_of(jitscope_vm *vm, const char *method, int bci, int line,
                                      const uint64_t **pcs, size_t *count)
{
    js_error *error = nullptr;
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof(uint64_t));
    if (js_require_pause(vm->target, &error))
        js_select_code(vm->runtime, nullptr, codes, &error);
    for (guint i = 0; i < codes->len && !error; i++)
        search_code(vm->runtime, codes->pdata[i], &(struct query){method, bci, line}, matches,
                    &error);
    if (error)
        return error;
    *pcs = js_arena_array(&vm->runtime->epoch->arena, matches);
    *count = matches->len;
    return nullptr;
}

jitscope_error *jitscope_find_code(jitscope_vm *vm, const char *query, const uint64_t **starts,
                                   size_t *count)
{
    js_error *error = nullptr;
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    if (!js_require_pause(vm->target, &error) || !js_select_code(vm->runtime, query, codes, &error))
        return error;
    uint64_t *list = js_arena_new(&vm->runtime->epoch->arena, uint64_t, codes->len);
    for (guint i = 0; i < codes->len; i++)
        list[i] = ((const struct js_code *)codes->pdata[i])->start;
    *starts = list;
    *count = codes->len;
    return nullptr;
}

jitscope_error *jitscope_code_notes(jitscope_vm *vm, uint64_t pc, uint64_t *end,
                                    const struct jitscope_note **notes, size_t *count)
{
    js_error *error = nullptr;
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct jitscope_note));
    const struct js_code *code = js_require_pause(vm->target, &error)
                                     ? vm->runtime->code->code_at(vm->runtime, pc, &error)
                                     : nullptr;
    if (code && js_code_notes(vm->runtime, code, list, &error)) {
        *end = code->end;
        *notes = js_arena_array(&vm->runtime->epoch->arena, list);
        *count = list->len;
    }
    return error;
}

jitscope_error *jitscope_explain_frame(jitscope_vm *vm, const jitscope_frame *frame, char **text)
{
    js_error *error = nullptr;
    g_autoptr(GString) out = g_string_new(nullptr);
    if (!frame->machine->code)
        js_fail(&error, JITSCOPE_ERROR_USAGE, "it is a native frame");
    else if (js_require_pause(vm->target, &error) &&
             js_append_frame_layout(out, vm->runtime, frame->machine, &error))
        *text = g_string_free(g_steal_pointer(&out), false);
    return error;
}

jitscope_error *jitscope_explain_address(jitscope_vm *vm, uint64_t address, char **text)
{
    js_error *error = nullptr;
    if (!js_require_pause(vm->target, &error))
        return error;
    GString *out = g_string_new(nullptr);
    js_append_address_explanation(out, &vm->walker, address);
    *text = g_string_free(out, false);
    return nullptr;
}
