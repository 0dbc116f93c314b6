#include "java/expression/operand.h"

#include "java/names.h"

bool js_reject(const struct js_evaluator *evaluator, const struct js_expression *node,
               const char *format, ...)
{
    if (*evaluator->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments); // NOLINT(clang-analyzer-security.VAList): it misses C23's va_start
    return js_fail(evaluator->error, JITSCOPE_ERROR_USAGE, "%.*s: %s", node->length, node->text,
                   problem);
}

bool js_reject_type(const struct js_evaluator *evaluator, const struct js_operand *operand,
                    const char *wanted)
{
    if (!js_require_value(evaluator, operand))
        return false;
    if (js_is_null_value(operand->place.value))
        return js_reject(evaluator, operand->node, "it is null");
    return js_reject(evaluator, operand->node, "its type is %s, but %s is needed",
                     js_operand_type(evaluator, operand) ?: "unknown", wanted);
}

struct js_operand js_operand_of(struct jitscope_value value)
{
    const struct js_primitive_type *primitive = js_primitive_type(value.kind);
    return (struct js_operand){.place.value = value, .type = primitive ? primitive->name : nullptr};
}

struct js_operand js_no_value(const char *type)
{
    return (struct js_operand){.place.value = js_unavailable("it was not evaluated"), .type = type};
}

struct js_operand js_member_operand(const struct js_object *object, size_t index)
{
    return (struct js_operand){
        .place = {js_object_member(object, index),
                  .address = object->eliminated ? 0 : js_member_address(object, index)},
        .type = js_class_member(object->class, index)->type};
}

bool js_require_value(const struct js_evaluator *evaluator, const struct js_operand *operand)
{
    if (operand->place.value.kind == JITSCOPE_UNAVAILABLE)
        js_fail(evaluator->error, JITSCOPE_ERROR_UNREADABLE, "%.*s: %s", operand->node->length,
                operand->node->text, operand->place.value.as.reason);
    return !*evaluator->error;
}

bool js_require_reference(const struct js_evaluator *evaluator, const struct js_operand *operand)
{
    return operand->place.value.kind >= JITSCOPE_REFERENCE
               ? !*evaluator->error
               : js_reject_type(evaluator, operand, "an object");
}

bool js_open_operand(const struct js_evaluator *evaluator, const struct js_operand *operand,
                     struct js_object *object)
{
    if (js_require_reference(evaluator, operand) && js_is_null_value(operand->place.value))
        js_reject(evaluator, operand->node, "it is null");
    if (*evaluator->error)
        return false;
    js_object_open(evaluator->runtime, operand->place.value, object, evaluator->error);
    js_error_prefix(evaluator->error, "%.*s", operand->node->length, operand->node->text);
    return !*evaluator->error;
}

const char *js_operand_type(const struct js_evaluator *evaluator, const struct js_operand *operand)
{
    g_autoptr(js_error) error = nullptr;
    struct js_object object;
    struct jitscope_value value = operand->place.value;
    if (js_primitive_type(value.kind))
        return js_primitive_type(value.kind)->name;
    bool is_object = value.kind >= JITSCOPE_REFERENCE && !js_is_null_value(value);
    return is_object && js_object_open(evaluator->runtime, value, &object, &error)
               ? object.class->name
               : operand->type;
}

enum jitscope_value_kind js_operand_kind(const struct js_evaluator *evaluator,
                                         const struct js_operand *operand)
{
    const char *type = js_operand_type(evaluator, operand);
    return type ? js_primitive_kind(type) ?: js_boxed_kind(type) : JITSCOPE_UNAVAILABLE;
}

struct jitscope_value js_unbox(const struct js_evaluator *evaluator,
                               const struct js_operand *operand, const char *wanted)
{
    struct js_operand content = *operand;
    struct js_object box;
    if (operand->place.value.kind >= JITSCOPE_REFERENCE &&
        js_open_operand(evaluator, operand, &box)) {
        content.place.value = js_object_field(&box, "value");
        if (!js_boxed_kind(box.class->name) ||
            (content.place.value.kind &&
             content.place.value.kind != js_boxed_kind(box.class->name)))
            js_reject_type(evaluator, operand, wanted);
    }
    return js_require_value(evaluator, &content) ? content.place.value
                                                 : js_no_value(nullptr).place.value;
}

int64_t js_require_int(const struct js_evaluator *evaluator, const struct js_operand *operand)
{
    struct jitscope_value value = js_unbox(evaluator, operand, "an int");
    if (value.kind < JITSCOPE_BYTE || value.kind > JITSCOPE_INT)
        js_reject_type(evaluator, operand, "an int");
    return *evaluator->error ? 0 : value.as.integer;
}

size_t js_require_index(const struct js_evaluator *evaluator, const struct js_operand *operand,
                        size_t length)
{
    int64_t index = js_require_int(evaluator, operand);
    if ((uint64_t)index >= length)
        js_reject(evaluator, operand->node, "index %" PRId64 " is out of bounds for length %zu",
                  index, length);
    return *evaluator->error ? 0 : index;
}

bool js_are_identical(const struct js_evaluator *evaluator, const struct js_operand *a,
                      const struct js_operand *b)
{
    struct jitscope_value left = a->place.value;
    struct jitscope_value right = b->place.value;
    if (!js_require_reference(evaluator, a) || !js_require_reference(evaluator, b))
        return false;
    if (left.kind == JITSCOPE_REFERENCE && right.kind == JITSCOPE_REFERENCE)
        return left.as.address == right.as.address;
    if (left.kind == right.kind && left.as.eliminated->object == right.as.eliminated->object)
        return true;
    /* Had the box been allocated, valueOf() might have taken it from its cache. */
    enum jitscope_value_kind boxed = js_operand_kind(evaluator, a);
    if (boxed && boxed == js_operand_kind(evaluator, b) && !js_is_null_value(left) &&
        !js_is_null_value(right))
        js_reject(evaluator, (left.kind == JITSCOPE_ELIMINATED ? a : b)->node,
                  "this box was never allocated, so it has no identity. Use equals()");
    return false;
}
