/* Public functions that read and assign variables and objects. */
#include "api/vm.h"
#include "java/assign.h"
#include "java/expression/evaluate.h"
#include "java/variables.h"
#include "text/value_text.h"

constexpr int MAX_SHOWN = 1 << 20;

jitscope_error *jitscope_frame_variables(jitscope_vm *vm, const jitscope_frame *frame,
                                         const struct jitscope_variable **variables, size_t *count)
{
    js_error *error = nullptr;
    struct js_runtime *runtime = vm->runtime;
    struct js_site *site = frame->machine->site;
    if (!js_require_pause(vm->target, &error))
        return error;
    if (site)
        runtime->code->describe(runtime, site);
    if (!site || site->no_variables) {
        js_fail(&error, JITSCOPE_ERROR_NOT_FOUND, "%s",
                site ? site->no_variables : "it is not a Java frame");
        return error;
    }
    const struct js_scope *scope = js_frame_scope(frame);
    struct jitscope_variable *list =
        js_arena_new(&runtime->epoch->arena, struct jitscope_variable, scope->variable_count);
    for (size_t i = 0; i < scope->variable_count; i++) {
        const struct js_variable *variable = &scope->variables[i];
        struct js_lvalue read = js_frame_read_variable(runtime, frame->machine, variable);
        list[i] = (struct jitscope_variable){variable->name, variable->type, variable->is_argument,
                                             read.is_recovered, read.value};
    }
    if (!js_check_thread_unmoved(vm, frame->machine->thread, &error))
        return error;
    *variables = list;
    *count = scope->variable_count;
    return nullptr;
}

static bool open_object(jitscope_vm *vm, const struct jitscope_value *value,
                        struct js_object *object, js_error **error)
{
    return js_require_pause(vm->target, error) &&
           js_object_open(vm->runtime, *value, object, error);
}

static bool has_member(const struct js_object *object, size_t index, js_error **error)
{
    return index < object->count ||
           js_fail(error, JITSCOPE_ERROR_USAGE, "member %zu of %zu is out of bounds", index,
                   object->count);
}

jitscope_error *jitscope_object_inspect(jitscope_vm *vm, const struct jitscope_value *object,
                                        const char **class_name, size_t *count)
{
    js_error *error = nullptr;
    struct js_object opened;
    if (open_object(vm, object, &opened, &error)) {
        *class_name = opened.class->name;
        *count = opened.count;
    }
    return error;
}

jitscope_error *jitscope_object_member(jitscope_vm *vm, const struct jitscope_value *object,
                                       size_t index, struct jitscope_variable *member)
{
    js_error *error = nullptr;
    struct js_object opened;
    if (!open_object(vm, object, &opened, &error) || !has_member(&opened, index, &error))
        return error;
    const struct js_field *field = js_class_member(opened.class, index);
    *member = (struct jitscope_variable){field->name, field->type,
                                         .value = js_object_member(&opened, index)};
    return nullptr;
}

jitscope_error *jitscope_object_string(jitscope_vm *vm, const struct jitscope_value *object,
                                       char **text)
{
    js_error *error = nullptr;
    struct js_object opened;
    g_autoptr(GString) out = g_string_new(nullptr);
    size_t length;
    if (!open_object(vm, object, &opened, &error))
        return error;
    if (!js_object_is_string(&opened))
        js_fail(&error, JITSCOPE_ERROR_USAGE, "a %s is not a string", opened.class->name);
    else if (js_object_string(&opened, SIZE_MAX, out, &length, &error))
        *text = g_string_free(g_steal_pointer(&out), false);
    return error;
}

char *jitscope_value_text(jitscope_vm *vm, const struct jitscope_value *value, unsigned depth,
                          size_t elements)
{
    bool needs_heap = value->kind == JITSCOPE_ELIMINATED || js_address_of(*value);
    if (needs_heap && !vm->target->is_paused)
        return g_strdup("<the JVM is not paused>");
    elements = MIN(elements, MAX_SHOWN);
    struct js_view view = {vm->runtime, depth, elements, elements,
                           .members_left = MAX(elements, 1000)};
    GString *out = g_string_new(nullptr);
    js_append_value(out, &view, *value);
    return g_string_free(out, false);
}

jitscope_error *jitscope_check_expression(const char *expression)
{
    js_error *error = nullptr;
    struct js_arena arena = {};
    js_parse_expression(expression, &arena, &error);
    js_arena_clear(&arena);
    return error;
}

jitscope_error *jitscope_evaluate(jitscope_vm *vm, const jitscope_frame *frame,
                                  const char *expression, struct jitscope_value *value)
{
    js_error *error = nullptr;
    if (!js_require_pause(vm->target, &error))
        return error;
    const struct js_expression *tree =
        js_parse_expression(expression, &vm->runtime->epoch->arena, &error);
    if (!tree)
        return error;
    struct jitscope_value result = js_evaluate_expression(vm->runtime, frame, tree, &error).value;
    if (js_check_thread_unmoved(vm, frame ? frame->machine->thread : nullptr, &error) && !error)
        *value = result;
    return error;
}

jitscope_error *jitscope_frame_assign(jitscope_vm *vm, const jitscope_frame *frame,
                                      const char *name, const struct jitscope_value *value)
{
    js_error *error = nullptr;
    const struct js_variable *variable =
        js_require_pause(vm->target, &error) &&
                js_check_thread_unmoved(vm, frame->machine->thread, &error)
            ? js_frame_find_variable(vm->runtime, frame, name)
            : nullptr;
    if (variable)
        js_assign_variable(vm->runtime, frame->machine, variable, *value, &error);
    else
        js_fail(&error, JITSCOPE_ERROR_NOT_FOUND, "the frame has no variable %s", name);
    return error;
}

jitscope_error *jitscope_object_assign(jitscope_vm *vm, const struct jitscope_value *object,
                                       size_t index, const struct jitscope_value *value)
{
    js_error *error = nullptr;
    struct js_object opened;
    if (open_object(vm, object, &opened, &error) && has_member(&opened, index, &error))
        js_assign_member(&opened, index, *value, &error);
    return error;
}
