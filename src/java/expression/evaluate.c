#include "java/expression/evaluate.h"

#include "java/variables.h"
#include "model/heap.h"

struct evaluator {
    struct js_runtime *runtime;
    const struct jitscope_frame *frame;
    /*
     * The dotted name read so far, if its first identifier is no variable or field and so may begin
     * a class name. Otherwise empty.
     */
    GString *qualified_name;
    js_error **error;
};

#define refuse(evaluator, ...) js_fail((evaluator)->error, JITSCOPE_ERROR_USAGE, __VA_ARGS__)

static struct js_lvalue evaluate(const struct evaluator *evaluator,
                                 const struct js_expression *node);

static struct js_lvalue int_value(int64_t number)
{
    return (struct js_lvalue){.value = {JITSCOPE_INT, .as.integer = number}};
}

static struct js_lvalue member_of(const struct js_object *object, size_t index)
{
    return (struct js_lvalue){js_object_member(object, index),
                              .address = object->eliminated ? 0 : js_member_address(object, index)};
}

static bool find_variable(const struct evaluator *evaluator, const char *name,
                          struct js_lvalue *result)
{
    const struct js_variable *variable =
        js_frame_find_variable(evaluator->runtime, evaluator->frame, name);
    if (!variable)
        return false;
    *result = js_frame_read_variable(evaluator->runtime, evaluator->frame->machine, variable);
    return true;
}

/*
 * Finds NAME among the fields of the class whose method the frame runs. Finds nothing where the
 * frame's variables are unknown, because one of them might hide the field.
 */
static bool find_unqualified_field(const struct evaluator *evaluator, const char *name,
                                   struct js_lvalue *result)
{
    const struct js_scope *scope = evaluator->frame ? js_frame_scope(evaluator->frame) : nullptr;
    const struct js_class *class =
        scope && !evaluator->frame->machine->site->no_variables
            ? js_holder_class(evaluator->runtime, scope->method->holder, evaluator->error)
            : nullptr;
    if (!class)
        return false;
    if (js_field_index(class, name) == SIZE_MAX)
        return js_static_field(evaluator->runtime, class, name, result);
    if (!find_variable(evaluator, "this", result))
        return false;
    struct js_object self;
    if (js_object_open(evaluator->runtime, result->value, &self, evaluator->error) &&
        js_object_as(&self, class->name) && js_object_has(&self, name))
        *result = member_of(&self, js_field_index(self.class, name));
    else
        refuse(evaluator, "it is not a %s", class->name);
    js_error_prefix(evaluator->error, "this");
    return true;
}

/*
 * If the qualified name so far names a class, reads that class's static field NAME. Otherwise
 * appends NAME to the qualified name.
 */
static struct js_lvalue continue_qualified_name(const struct evaluator *evaluator, const char *name)
{
    struct js_lvalue result = {};
    GString *prefix = evaluator->qualified_name;
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    js_find_classes(evaluator->runtime, prefix->str, classes, evaluator->error);
    if (classes->len > 1)
        refuse(evaluator, "%u loaded classes are named %s", classes->len, prefix->str);
    else if (classes->len && !js_static_field(evaluator->runtime, classes->pdata[0], name, &result))
        refuse(evaluator, "%s has no static field %s", prefix->str, name);
    if (classes->len)
        g_string_truncate(prefix, 0);
    else
        g_string_append_printf(prefix, ".%s", name);
    return result;
}

/* Fails if the last subexpression gave no value, but only the start of a qualified name. */
static bool require_value(const struct evaluator *evaluator)
{
    const char *name = evaluator->qualified_name->str;
    const struct js_site *site = evaluator->frame ? evaluator->frame->machine->site : nullptr;
    const char *reason = site ? site->no_variables : nullptr;
    if (*name)
        js_fail(evaluator->error, JITSCOPE_ERROR_NOT_FOUND,
                "there is no variable, field or loaded class named %.*s%s%s",
                (int)strcspn(name, "."), name, reason ? " here: " : "", reason ?: "");
    return !*evaluator->error;
}

static bool open_operand(const struct evaluator *evaluator, const struct js_expression *operand,
                         struct jitscope_value value, struct js_object *object)
{
    if (!require_value(evaluator))
        return false;
    if (value.kind == JITSCOPE_REFERENCE && !value.as.address)
        refuse(evaluator, "it is null");
    else if (js_object_open(evaluator->runtime, value, object, evaluator->error))
        return true;
    js_error_prefix(evaluator->error, "%.*s", operand->length, operand->text);
    return false;
}

static struct js_lvalue access_field(const struct evaluator *evaluator,
                                     const struct js_expression *node)
{
    struct js_lvalue result = evaluate(evaluator, node->operand);
    struct js_object object;
    if (evaluator->qualified_name->len && !*evaluator->error)
        return continue_qualified_name(evaluator, node->name);
    if (!open_operand(evaluator, node->operand, result.value, &object))
        return result;
    if (js_object_has(&object, node->name))
        return member_of(&object, js_field_index(object.class, node->name));
    if (object.class->element && strcmp(node->name, "length") == 0)
        return int_value((int64_t)object.count);
    if (object.class->is_opaque)
        refuse(evaluator, "this runtime does not describe the fields of its objects");
    else if (!js_static_field(evaluator->runtime, object.class, node->name, &result))
        refuse(evaluator, "%s has no field %s", object.class->name, node->name);
    return result;
}

static struct js_lvalue access_array(const struct evaluator *evaluator,
                                     const struct js_expression *node)
{
    struct js_object array;
    if (!open_operand(evaluator, node->operand, evaluate(evaluator, node->operand).value, &array))
        return (struct js_lvalue){};
    struct jitscope_value index = evaluate(evaluator, node->index).value;
    if (!require_value(evaluator))
        return (struct js_lvalue){};
    if (!array.class->element)
        refuse(evaluator, "%s is not an array", array.class->name);
    else if (index.kind < JITSCOPE_BYTE || index.kind > JITSCOPE_INT)
        refuse(evaluator, "the index is %s",
               index.kind == JITSCOPE_UNAVAILABLE ? index.as.reason : "not an int");
    else if ((uint64_t)index.as.integer >= array.count)
        refuse(evaluator, "index %" PRId64 " is out of bounds for length %zu", index.as.integer,
               array.count);
    return *evaluator->error ? (struct js_lvalue){} : member_of(&array, index.as.integer);
}

static struct js_lvalue evaluate(const struct evaluator *evaluator,
                                 const struct js_expression *node)
{
    struct js_lvalue result = {};
    switch (node->kind) {
    case JS_INT_LITERAL:
        return int_value(node->literal);
    case JS_FIELD_ACCESS:
        return access_field(evaluator, node);
    case JS_ARRAY_ACCESS:
        return access_array(evaluator, node);
    case JS_NAME:
        if (!find_variable(evaluator, node->name, &result) &&
            !find_unqualified_field(evaluator, node->name, &result))
            g_string_assign(evaluator->qualified_name, node->name);
    }
    return result;
}

struct js_lvalue js_evaluate_expression(struct js_runtime *runtime,
                                        const struct jitscope_frame *frame,
                                        const struct js_expression *expression, js_error **error)
{
    g_autoptr(GString) qualified_name = g_string_new(nullptr);
    struct evaluator evaluator = {runtime, frame, qualified_name, error};
    struct js_lvalue result = evaluate(&evaluator, expression);
    require_value(&evaluator);
    return result;
}
