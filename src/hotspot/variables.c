#include "hotspot/variables.h"

#include "hotspot/graal/truffle_slots.h"
#include "hotspot/scope_values.h"
#include "java/names.h"
#include "java/slots.h"

static struct js_location interpreter_location(const struct hs_vm *vm, const struct hs_site *site,
                                               int bci, struct js_flow *flow,
                                               const struct js_variable *variable)
{
    bool is_native = bci < 0;
    unsigned last_slot = variable->slot + js_descriptor_slots(variable->descriptor) - 1;
    if (site->is_mid_bytecode && !is_native &&
        (!flow || js_flow_writes(flow, bci, variable->slot) ||
         js_flow_writes(flow, bci, last_slot)))
        return js_nowhere("the thread stopped while it was storing to this slot");
    return (struct js_location){
        .kind = JS_IN_MEMORY,
        .reg = vm->cpu->locals_register,
        .offset = -(int64_t)last_slot * JS_WORD,
        .distrust_zero = vm->flags.compiles && !is_native &&
                         !(flow && js_flow_is_live(flow, bci, variable->slot)),
    };
}

struct variable_list {
    const struct js_variable *variables;
    size_t count;
};

/*
 * A method's bytecode analysis. It is cached because a method is inlined at many sites, and most of
 * those sites are at the same few bytecodes.
 */
struct analysis {
    struct js_flow *flow;
    const struct variable_list *lists[]; /* by bci; nullptr until needed */
};

static struct analysis *analysis_of(struct hs_vm *vm, const struct js_method *method)
{
    struct analysis *analysis = g_hash_table_lookup(hs_caches(vm)->variable_lists, method);
    if (analysis)
        return analysis;
    struct js_arena *arena = &vm->runtime.epoch->arena;
    analysis = js_arena_alloc(arena, sizeof *analysis + MAX(method->code_size, 1) * sizeof(void *));
    analysis->flow = js_flow_in_arena(arena, method);
    g_hash_table_insert(hs_caches(vm)->variable_lists, (gpointer)method, analysis);
    return analysis;
}

static const struct variable_list *variables_at(struct hs_vm *vm, const struct js_method *method,
                                                unsigned bci)
{
    struct js_arena *arena = &vm->runtime.epoch->arena;
    struct analysis *analysis = analysis_of(vm, method);
    if (!analysis->lists[bci]) {
        g_autoptr(GArray) variables = g_array_new(false, false, sizeof(struct js_variable));
        js_list_variables(arena, method, analysis->flow, bci, variables);
        struct variable_list list = {js_arena_array(arena, variables), variables->len};
        analysis->lists[bci] = js_arena_copy(arena, &list, sizeof list);
    }
    return analysis->lists[bci];
}

/* VALUES is nullptr for an interpreted scope. */
static void describe_variables(struct hs_vm *vm, const struct hs_site *site, struct js_scope *scope,
                               const GArray *values, js_error **error)
{
    struct hs_method *method = (struct hs_method *)scope->method;
    if (!hs_method_load_body(vm, method, error))
        return;
    const struct variable_list *list = variables_at(vm, scope->method, MAX(scope->position.bci, 0));
    struct js_variable *variables =
        js_arena_copy(&vm->runtime.epoch->arena, list->variables, list->count * sizeof *variables);
    /* Each liveness query uses up some of a flow's work limit, so the cached flow will not do. */
    g_autoptr(js_flow) flow = values ? nullptr : js_flow_create(scope->method);
    for (struct js_variable *variable = variables; variable < variables + list->count; variable++) {
        if (variable->location.reason)
            continue;
        variable->location =
            values ? hs_typed_location(values, variable->slot, variable->descriptor)
                   : interpreter_location(vm, site, scope->position.bci, flow, variable);
    }
    scope->variables = variables;
    scope->variable_count = list->count;
}

static const struct js_slot *list_slots(struct hs_vm *vm, const GArray *values)
{
    static const typeof((struct js_slot){}.shape) shapes[HS_MARKER + 1] = {
        [HS_32_BITS] = JS_32_BITS, [HS_64_BITS] = JS_64_BITS, [HS_REFERENCE] = JS_REFERENCE_SLOT};
    struct js_slot *slots = hs_new(vm, struct js_slot, values->len);
    for (guint i = 0; i < values->len; i++) {
        const struct hs_value *value = &g_array_index(values, struct hs_value, i);
        slots[i] = (struct js_slot){value->location, shapes[value->shape]};
    }
    return slots;
}

static void describe_compiled(struct hs_vm *vm, struct hs_site *site, js_error **error)
{
    g_autoptr(GHashTable) objects = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) values = g_array_new(false, true, sizeof(struct hs_value));
    g_autoptr(GArray) monitors = g_array_new(false, false, sizeof(struct js_monitor));
    struct hs_value_reader reader = {vm, site->code, objects, 0, error};
    hs_read_values(&reader, site->objects, values);
    for (size_t i = 0; i < site->model.scope_count && !*error; i++) {
        struct js_scope *scope = &site->model.scopes[i];
        if (scope->position.guest || scope->position.bci < 0)
            continue;
        hs_read_values(&reader, site->lists[i].locals, g_array_set_size(values, 0));
        if (values->len && values->len != scope->method->max_locals)
            js_corrupt(error, "it lists %u locals, not %u", values->len, scope->method->max_locals);
        describe_variables(vm, site, scope, values, error);
        g_array_set_size(values, scope->method->max_locals); /* an empty list means all are dead */
        hs_read_values(&reader, site->lists[i].operands, values);
        scope->slots = list_slots(vm, values);
        scope->operand_count = values->len - scope->method->max_locals;
        hs_read_monitors(&reader, site->lists[i].monitors, g_array_set_size(monitors, 0));
        scope->monitors = js_arena_array(&vm->runtime.epoch->arena, monitors);
        scope->monitor_count = monitors->len;
    }
}

void hs_describe_site(struct js_runtime *runtime, struct js_site *model)
{
    struct hs_site *site = (struct hs_site *)model;
    if (site->is_described || model->no_variables)
        return;
    site->is_described = true;
    g_autoptr(js_error) error = nullptr;
    if (site->code)
        describe_compiled(hs_vm_of(runtime), site, &error);
    else
        describe_variables(hs_vm_of(runtime), site, &model->scopes[model->scope_count - 1], nullptr,
                           &error);
    if (!error && site->has_guests)
        hs_describe_guests(hs_vm_of(runtime), site);
    if (!error)
        return;
    js_target_warn(runtime->target, "some variables cannot be read: %s", error->message);
    runtime->is_partial = true;
    model->no_variables =
        js_arena_printf(&runtime->epoch->arena, "the debug info is unreadable: %s", error->message);
    for (size_t i = 0; i < model->scope_count; i++)
        model->scopes[i].variable_count = model->scopes[i].monitor_count =
            model->scopes[i].operand_count = 0;
}
