#include "jet/site.h"

#include "java/slots.h"
#include "jet/access.h"
#include "jet/index.h"
#include "jet/locals.h"

static struct jet_site *new_site(struct jet_vm *vm, const struct jet_code *code,
                                 const struct jet_point *point)
{
    struct jet_site *site = js_arena_new(&vm->runtime.epoch->arena, struct jet_site, 1);
    site->model = (struct js_site){.scopes = &site->scope, .scope_count = 1};
    if (point->phase == JET_LEAVING)
        site->model.no_variables = "the method is returning";
    js_scope_init(&site->scope, &code->method->java, (int)point->bci);
    site->code = code;
    site->point = *point;
    return site;
}

struct jet_site *jet_site(struct jet_vm *vm, const struct jet_code *code, uint64_t pc,
                          bool is_return_address, js_error **error)
{
    gpointer key = js_key(pc << 1 | is_return_address);
    struct jet_site *site = g_hash_table_lookup(jet_caches(&vm->runtime)->sites, key);
    struct jet_point point;
    if (site && site->code == code)
        return site;
    if (!jet_find_point(code->method, pc, is_return_address, &point, error))
        return nullptr;
    site = new_site(vm, code, &point);
    g_hash_table_insert(jet_caches(&vm->runtime)->sites, key, site);
    return site;
}

static struct js_site *position_only_site(struct jet_vm *vm, const struct jet_code *code,
                                          uint64_t pc, js_error **error)
{
    struct jet_point point = {};
    if (!jet_propagate_error(error, jitscope_jet_bci_at(code->method, pc, false, &point.bci)))
        return nullptr;
    struct jet_site *site = new_site(vm, code, &point);
    site->model.no_variables = "only its bytecode is known";
    return &site->model;
}

struct js_site *jet_site_at(struct js_runtime *runtime, const struct js_code *model, uint64_t pc,
                            js_error **error)
{
    struct jet_vm *vm = jet_vm_of(runtime);
    const struct jet_code *code = (const struct jet_code *)model;
    if (!code->method) {
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "JET did not compile the code at 0x%" PRIx64, pc);
        return nullptr;
    }
    for (int is_return_address = 1; is_return_address >= 0; is_return_address--) {
        g_autoptr(js_error) ignored = nullptr;
        struct jet_site *site = jet_site(vm, code, pc, is_return_address, &ignored);
        if (site)
            return &site->model;
    }
    return position_only_site(vm, code, pc, error);
}

/* Returns the address of the first call in [*PC, END) and moves *PC past it, or returns 0. */
static uint64_t next_call(const jitscope_jet_method *method, uint64_t *pc, uint64_t end,
                          js_error **error)
{
    struct jet_instruction instruction;
    while (*pc < end && jet_decode(method, *pc, &instruction, error)) {
        uint64_t at = *pc;
        *pc = instruction.next;
        if (instruction.kind == JET_CALL)
            return at;
    }
    return 0;
}

bool jet_list_sites(struct js_runtime *, const struct js_code *code, GArray *pcs, js_error **error)
{
    const jitscope_jet_method *method = jet_method_of(code);
    uint64_t pc = method ? code->start + method->block.warmup_len : 0;
    while (method && next_call(method, &pc, jet_code_end(method), error))
        g_array_append_val(pcs, pc);
    return !*error;
}

/* Appends a range for each bytecode that has code. The sites have a position but no variables. */
bool jet_list_pc_ranges(struct js_runtime *runtime, const struct js_code *code, bool,
                        GArray *ranges, js_error **error)
{
    const jitscope_jet_method *method = jet_method_of(code);
    for (uint64_t start = method ? method->addresses[0] : 0;
         method && start < jet_code_end(method);) {
        const struct js_site *site =
            position_only_site(jet_vm_of(runtime), (const struct jet_code *)code, start, error);
        if (!site)
            break;
        struct js_pc_range pc_range = {
            .range = {start, jet_bytecode_end(method, site->scopes->position.bci)}, .site = site};
        g_array_append_val(ranges, pc_range);
        start = pc_range.range.end;
    }
    return !*error;
}

/*
 * Each pc range gives one breakpoint location: the range's first call, where every local is known,
 * or else the range's start.
 */
bool jet_list_breakpoint_sites(struct js_runtime *runtime, const struct js_code *code,
                               GArray *sites, js_error **error)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct js_pc_range));
    jet_list_pc_ranges(runtime, code, true, ranges, error);
    for (guint i = 0; i < ranges->len && !*error; i++) {
        struct js_range range = g_array_index(ranges, struct js_pc_range, i).range;
        uint64_t call = next_call(jet_method_of(code), &(uint64_t){range.start}, range.end, error);
        uint64_t pc = call ? call : range.start;
        struct jet_site *site =
            jet_site(jet_vm_of(runtime), (const struct jet_code *)code, pc, false, error);
        if (site && !site->model.no_variables)
            g_array_append_vals(sites, &((struct js_pc_site){pc, &site->model}), 1);
    }
    return !*error;
}

static struct js_location location_of(const struct jet_vm *vm, const struct jet_point *point,
                                      struct jet_storage storage)
{
    if (storage.reg != JITSCOPE_JET_NO_REGISTER)
        return (struct js_location){.kind = JS_IN_REGISTER, .reg = vm->registers[storage.reg]};
    return (struct js_location){.kind = JS_IN_MEMORY,
                                .reg = vm->registers[point->base_register],
                                .offset = point->base_offset + storage.offset};
}

void jet_describe_site(struct js_runtime *runtime, struct js_site *model)
{
    struct jet_site *site = (struct jet_site *)model;
    if (site->is_described || model->no_variables)
        return;
    site->is_described = true;
    const jitscope_jet_method *method = site->code->method;
    g_autoptr(GArray) variables = g_array_new(false, false, sizeof(struct js_variable));
    js_list_variables(&runtime->epoch->arena, &method->java, method->flow, site->point.bci,
                      variables);
    for (guint i = 0; i < variables->len; i++) {
        struct js_variable *variable = &g_array_index(variables, struct js_variable, i);
        struct jet_storage storage;
        const char *reason = variable->location.reason;
        if (!reason)
            reason = jet_locate_local(method, &site->point, variable->slot, &storage);
        variable->location =
            reason ? js_nowhere(reason) : location_of(jet_vm_of(runtime), &site->point, storage);
    }
    site->scope.variables = js_arena_array(&runtime->epoch->arena, variables);
    site->scope.variable_count = variables->len;
}
