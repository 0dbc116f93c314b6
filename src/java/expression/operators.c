#include "java/expression/operators.h"

#include "java/expression/arithmetic.h"
#include "java/expression/strings.h"
#include "java/expression/text.h"
#include "java/names.h"

static struct js_operand no_value_of_kind(enum jitscope_value_kind kind)
{
    return js_no_value(kind ? js_primitive_type(kind)->name : nullptr);
}

bool js_is_true(const struct js_evaluator *evaluator, const struct js_operand *operand)
{
    struct jitscope_value value = js_unbox(evaluator, operand, "a boolean");
    return value.kind == JITSCOPE_BOOLEAN ? value.as.integer
                                          : js_reject_type(evaluator, operand, "a boolean");
}

struct js_operand js_unary(const struct js_evaluator *evaluator, const struct js_expression *node,
                           const struct js_operand *operand)
{
    const char *wanted = node->op == JS_OP_COMPLEMENT ? "an integer" : "a number";
    if (node->op == JS_OP_NOT)
        wanted = "a boolean";
    struct jitscope_value value = js_unbox(evaluator, operand, wanted);
    if (js_unary_kind(node->op, value.kind))
        return js_operand_of(js_apply_unary(node->op, value));
    js_reject_type(evaluator, operand, wanted);
    return no_value_of_kind(js_unary_kind(node->op, js_operand_kind(evaluator, operand)));
}

static bool is_string(const struct js_evaluator *evaluator, const struct js_operand *operand)
{
    return g_strcmp0(js_operand_type(evaluator, operand), JS_STRING_CLASS) == 0;
}

/* A string that the expression made is in no heap, so its text is all that can be compared. */
static bool are_references_equal(const struct js_evaluator *evaluator,
                                 const struct js_operand *left, const struct js_operand *right)
{
    if (js_is_made_string(left->place.value))
        return js_string_equals(evaluator, left, right);
    if (js_is_made_string(right->place.value))
        return js_string_equals(evaluator, right, left);
    return js_are_identical(evaluator, left, right);
}

struct js_operand js_binary(const struct js_evaluator *evaluator, const struct js_expression *node,
                            const struct js_operand *left, const struct js_operand *right)
{
    enum js_operator op = node->op;
    if (op == JS_OP_PLUS && (is_string(evaluator, left) || is_string(evaluator, right)))
        return js_concatenate(evaluator, node, left, right);
    if ((op == JS_OP_EQUAL || op == JS_OP_NOT_EQUAL) &&
        left->place.value.kind >= JITSCOPE_REFERENCE &&
        right->place.value.kind >= JITSCOPE_REFERENCE)
        return js_integer_operand(JITSCOPE_BOOLEAN, are_references_equal(evaluator, left, right) ==
                                                        (op == JS_OP_EQUAL));
    if (js_require_value(evaluator, left))
        js_require_value(evaluator, right);
    struct jitscope_value a = js_unbox(evaluator, left, "a primitive");
    struct jitscope_value b = js_unbox(evaluator, right, "a primitive");
    if (js_binary_kind(op, a.kind, b.kind)) {
        struct jitscope_value result = js_apply_binary(op, a, b);
        if (result.kind)
            return js_operand_of(result);
        js_reject(evaluator, node, "%s", result.as.reason);
    } else if (!*evaluator->error) {
        js_reject(evaluator, node, "the operator does not take %s and %s",
                  js_primitive_type(a.kind)->name, js_primitive_type(b.kind)->name);
    }
    if (op <= JS_OP_CONDITIONAL_AND || (op >= JS_OP_EQUAL && op <= JS_OP_GREATER_OR_EQUAL))
        return no_value_of_kind(JITSCOPE_BOOLEAN);
    return no_value_of_kind(
        js_binary_kind(op, js_operand_kind(evaluator, left), js_operand_kind(evaluator, right)));
}

static bool is_constant_that_fits(const struct js_operand *operand, enum jitscope_value_kind kind)
{
    struct jitscope_value value = operand->place.value;
    return operand->is_constant && value.kind == JITSCOPE_INT && kind < JITSCOPE_INT &&
           js_convert(value, kind).as.integer == value.as.integer;
}

/* JLS 15.25.2 */
static enum jitscope_value_kind conditional_kind(const struct js_operand *first,
                                                 enum jitscope_value_kind a,
                                                 const struct js_operand *second,
                                                 enum jitscope_value_kind b)
{
    if (a == b || is_constant_that_fits(second, a))
        return a;
    if (is_constant_that_fits(first, b))
        return b;
    return MIN(a, b) == JITSCOPE_BYTE && MAX(a, b) == JITSCOPE_SHORT ? JITSCOPE_SHORT
                                                                     : js_promoted(a, b);
}

/* Object may be the erasure of a type variable that stands for a box. */
static bool may_be_erased(const struct js_operand *branch)
{
    return branch->node->kind != JS_LITERAL && branch->node->kind != JS_CAST &&
           (!branch->type || g_str_equal(branch->type, JS_OBJECT_CLASS));
}

/* The primitive that BRANCH is or boxes. Its runtime class stands in for an erased type. */
static enum jitscope_value_kind branch_kind(const struct js_evaluator *evaluator,
                                            const struct js_operand *branch)
{
    if (may_be_erased(branch) || !branch->type)
        return js_operand_kind(evaluator, branch);
    return js_primitive_kind(branch->type) ?: js_boxed_kind(branch->type);
}

struct js_operand js_choose(const struct js_evaluator *evaluator, const struct js_operand *chosen,
                            const struct js_operand *other)
{
    enum jitscope_value_kind a = branch_kind(evaluator, chosen);
    enum jitscope_value_kind b = branch_kind(evaluator, other);
    const char *other_type = js_operand_type(evaluator, other);
    bool has_no_class =
        other->place.value.kind == JITSCOPE_UNAVAILABLE || js_is_null_value(other->place.value);
    if (js_is_numeric(a) && may_be_erased(other) &&
        (has_no_class || (may_be_erased(chosen) && js_is_numeric(b) && a != b))) {
        js_reject(evaluator, other->node,
                  "its type decides that of the result, and is unknown here. Add a cast");
        return js_no_value(nullptr);
    }
    if (!a || !b || js_is_numeric(a) != js_is_numeric(b) ||
        g_strcmp0(js_operand_type(evaluator, chosen), other_type) == 0) {
        bool has_one_type = g_strcmp0(chosen->type, other->type) == 0 || !other_type;
        return (struct js_operand){.place.value = chosen->place.value,
                                   .type = has_one_type ? chosen->type : JS_OBJECT_CLASS};
    }
    enum jitscope_value_kind kind = conditional_kind(chosen, a, other, b);
    struct jitscope_value value = js_unbox(evaluator, chosen, "a primitive");
    return value.kind ? js_operand_of(js_convert(value, kind)) : no_value_of_kind(kind);
}

bool js_is_instance(const struct js_evaluator *evaluator, const struct js_operand *operand,
                    const struct js_type *type)
{
    struct js_object object;
    return !js_is_null_value(operand->place.value) &&
           js_open_operand(evaluator, operand, &object) &&
           js_is_subtype(evaluator, object.class, type);
}

/* A box may only be widened, as in JLS 5.1.2. */
static bool can_cast(enum jitscope_value_kind from, enum jitscope_value_kind to, bool is_boxed)
{
    if (from == to || !js_is_numeric(from) || !js_is_numeric(to))
        return from == to;
    return !is_boxed ||
           (from < to && (to >= JITSCOPE_INT || (from == JITSCOPE_BYTE && to == JITSCOPE_SHORT)));
}

struct js_operand js_cast(const struct js_evaluator *evaluator, const struct js_operand *operand,
                          const struct js_type *type)
{
    const char *name = type->name;
    for (int i = 0; i < type->dimensions; i++)
        name = js_arena_printf(&evaluator->runtime->epoch->arena, "%s[]", name);
    enum jitscope_value_kind kind = js_primitive_kind(name);
    struct jitscope_value value = operand->place.value;
    if (kind) {
        struct jitscope_value primitive = js_unbox(evaluator, operand, name);
        if (can_cast(primitive.kind, kind, value.kind >= JITSCOPE_REFERENCE))
            return js_operand_of(js_convert(primitive, kind));
    } else if (js_is_null_value(value) || js_is_instance(evaluator, operand, type)) {
        return (struct js_operand){.place.value = value, .type = name};
    }
    js_reject_type(evaluator, operand, name);
    return js_no_value(name);
}
