#include "java/expression/evaluate.h"

#include "java/expression/calls.h"
#include "java/expression/fields.h"
#include "java/expression/operators.h"
#include "java/expression/strings.h"

/* What stands before a dot (JLS 6.5.2). */
struct qualifier {
    enum { VALUE, CLASS, UNRESOLVED } kind; /* an unresolved name may be a package */
    struct js_operand value;
    const struct js_class *class; /* nullptr after a failure */
};

static struct js_operand evaluate(struct js_evaluator *evaluator, const struct js_expression *node);

static struct js_operand report_missing(struct js_evaluator *evaluator,
                                        const struct js_expression *name)
{
    evaluator->missing = evaluator->missing ?: name;
    return js_no_value(nullptr);
}

static struct qualifier value_qualifier(struct js_operand value, const struct js_expression *node)
{
    value.node = node;
    return (struct qualifier){VALUE, .value = value};
}

static struct qualifier class_or_package(const struct js_evaluator *evaluator,
                                         const struct js_expression *node,
                                         const struct js_class *outer)
{
    const struct js_class *class = nullptr;
    bool is_class = node->dotted_name && js_find_named_class(evaluator, node, outer, &class);
    return (struct qualifier){is_class ? CLASS : UNRESOLVED, .class = class};
}

static struct qualifier select_in_class(struct js_evaluator *evaluator,
                                        const struct js_expression *node,
                                        const struct js_class *class)
{
    struct js_operand value = js_no_value(nullptr);
    if (!class || js_find_static(evaluator, class, node->name, &value))
        return value_qualifier(value, node);
    if (g_str_equal(node->name, "class"))
        return value_qualifier(js_mirror_operand(evaluator, class), node);
    if (g_str_equal(node->name, "this"))
        return js_find_this(evaluator, node, class, &value)
                   ? value_qualifier(value, node)
                   : (struct qualifier){.kind = UNRESOLVED};
    struct qualifier nested = class_or_package(evaluator, node, class);
    if (nested.kind == CLASS)
        return nested;
    js_reject(evaluator, node, "%s has no static field %s", class->name, node->name);
    return value_qualifier(value, node);
}

/* Finding a class is the costly case, so a simple name is tried as one only if MAY_BE_CLASS. */
static struct qualifier classify(struct js_evaluator *evaluator, const struct js_expression *node,
                                 bool may_be_class)
{
    struct js_operand value = js_no_value(nullptr);
    if (node->kind == JS_NAME) {
        if (js_find_name(evaluator, node, &value))
            return value_qualifier(value, node);
        return may_be_class ? class_or_package(evaluator, node, nullptr)
                            : (struct qualifier){.kind = UNRESOLVED};
    }
    if (node->kind != JS_FIELD_ACCESS)
        return value_qualifier(evaluate(evaluator, node), node);
    struct qualifier outer = classify(evaluator, node->operand, true);
    if (outer.kind == VALUE)
        return value_qualifier(js_access_field(evaluator, node, &outer.value), node);
    if (outer.kind == CLASS)
        return select_in_class(evaluator, node, outer.class);
    return class_or_package(evaluator, node, nullptr);
}

static struct js_operand evaluate_name(struct js_evaluator *evaluator,
                                       const struct js_expression *node)
{
    struct qualifier named = classify(evaluator, node, false);
    if (named.kind == UNRESOLVED)
        return report_missing(evaluator, node);
    if (named.kind == CLASS)
        js_reject(evaluator, node, "it is a class, not a value");
    return named.kind == VALUE ? named.value : js_no_value(nullptr);
}

static struct js_operand evaluate_call(struct js_evaluator *evaluator,
                                       const struct js_expression *node)
{
    struct qualifier receiver = {VALUE, .value = js_no_value(nullptr)};
    if (node->operand)
        receiver = classify(evaluator, node->operand, true);
    else if (!js_find_this(evaluator, node, nullptr, &receiver.value))
        return report_missing(evaluator, node);
    if (receiver.kind == UNRESOLVED)
        return report_missing(evaluator, node->operand);
    if (receiver.kind == CLASS) {
        js_reject(evaluator, node, "a static method cannot be called: no code is run in the JVM");
        receiver.value = js_no_value(nullptr);
    }
    receiver.value.node = node->operand ?: node;
    struct js_call call = {evaluator, node, node->name, .receiver = receiver.value};
    if (node->second)
        call.arguments[call.count++] = evaluate(evaluator, node->second);
    if (node->third)
        call.arguments[call.count++] = evaluate(evaluator, node->third);
    return js_work_out_call(&call);
}

static struct js_operand evaluate_index(struct js_evaluator *evaluator,
                                        const struct js_expression *node)
{
    struct js_call call = {evaluator, node, .receiver = evaluate(evaluator, node->operand),
                           .count = 1};
    call.arguments[0] = evaluate(evaluator, node->second);
    return js_work_out_index(&call);
}

/*
 * Evaluates an operand that Java skips, so that no failure in it counts. Unless WANTS_TYPES, only
 * its names are looked up.
 */
static struct js_operand skip(struct js_evaluator *evaluator, const struct js_expression *node,
                              bool wants_types)
{
    g_autoptr(js_error) ignored = nullptr;
    struct js_evaluator aside = *evaluator;
    aside.error = &ignored;
    aside.wants_types = wants_types;
    if (!wants_types)
        js_fail(&ignored, JITSCOPE_ERROR_USAGE, "it is skipped");
    struct js_operand result = evaluate(&aside, node);
    evaluator->missing = aside.missing;
    evaluator->is_class_missing = aside.is_class_missing;
    return result;
}

static struct js_operand constant_if(bool is_constant, struct js_operand operand)
{
    operand.is_constant = is_constant;
    return operand;
}

static struct js_operand evaluate_binary(struct js_evaluator *evaluator,
                                         const struct js_expression *node)
{
    struct js_operand left = evaluate(evaluator, node->operand);
    bool is_or = node->op == JS_OP_CONDITIONAL_OR;
    if ((is_or || node->op == JS_OP_CONDITIONAL_AND) && js_is_true(evaluator, &left) == is_or) {
        bool is_constant = skip(evaluator, node->second, false).is_constant && left.is_constant;
        return constant_if(is_constant, js_integer_operand(JITSCOPE_BOOLEAN, is_or));
    }
    struct js_operand right = evaluate(evaluator, node->second);
    return constant_if(left.is_constant && right.is_constant,
                       js_binary(evaluator, node, &left, &right));
}

static struct js_operand evaluate_conditional(struct js_evaluator *evaluator,
                                              const struct js_expression *node)
{
    struct js_operand condition = evaluate(evaluator, node->operand);
    bool is_true = js_is_true(evaluator, &condition);
    struct js_operand chosen = evaluate(evaluator, is_true ? node->second : node->third);
    struct js_operand other = skip(evaluator, is_true ? node->third : node->second, true);
    return constant_if(condition.is_constant && chosen.is_constant && other.is_constant,
                       js_choose(evaluator, &chosen, &other));
}

static struct js_operand evaluate_with_type(struct js_evaluator *evaluator,
                                            const struct js_expression *node)
{
    struct js_operand operand = evaluate(evaluator, node->operand);
    struct js_type type;
    if (!js_find_type(evaluator, node->second, &type))
        return js_no_value(nullptr);
    if (node->kind == JS_CAST)
        return constant_if(operand.is_constant, js_cast(evaluator, &operand, &type));
    if (!type.class && !type.dimensions)
        js_reject(evaluator, node->second, "instanceof needs a class or an array type");
    return js_integer_operand(JITSCOPE_BOOLEAN, js_is_instance(evaluator, &operand, &type));
}

static struct js_operand evaluate_node(struct js_evaluator *evaluator,
                                       const struct js_expression *node)
{
    struct js_operand operand;
    switch (node->kind) {
    case JS_LITERAL:
        operand = js_operand_of(node->value);
        if (js_is_made_string(node->value))
            operand.type = JS_STRING_CLASS;
        return constant_if(!js_is_null_value(node->value), operand);
    case JS_NAME:
    case JS_FIELD_ACCESS:
        return evaluate_name(evaluator, node);
    case JS_ARRAY_ACCESS:
        return evaluate_index(evaluator, node);
    case JS_METHOD_CALL:
        return evaluate_call(evaluator, node);
    case JS_UNARY:
        operand = evaluate(evaluator, node->operand);
        return constant_if(operand.is_constant, js_unary(evaluator, node, &operand));
    case JS_BINARY:
        return evaluate_binary(evaluator, node);
    case JS_CONDITIONAL:
        return evaluate_conditional(evaluator, node);
    default:
        return evaluate_with_type(evaluator, node);
    }
}

static struct js_operand evaluate(struct js_evaluator *evaluator, const struct js_expression *node)
{
    struct js_operand result =
        evaluator->missing ? js_no_value(nullptr) : evaluate_node(evaluator, node);
    result.node = node;
    return result;
}

static void fail_missing(const struct js_evaluator *evaluator, js_error **error)
{
    const struct js_expression *name = evaluator->missing;
    if (evaluator->is_class_missing) {
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "there is no loaded class named %s",
                name->dotted_name);
        return;
    }
    const char *whole = name->dotted_name;
    while (name->kind == JS_FIELD_ACCESS && !g_str_equal(name->name, "this"))
        name = name->operand;
    const struct js_site *site = evaluator->frame ? evaluator->frame->machine->site : nullptr;
    const char *reason = site ? site->no_variables : nullptr;
    bool is_qualified = whole && name != evaluator->missing;
    js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "there is no variable or field named %s%s%s%s%s",
            name->kind == JS_METHOD_CALL ? "this" : name->dotted_name ?: name->name,
            is_qualified ? ", and no loaded class begins " : "", is_qualified ? whole : "",
            reason ? ": " : "", reason ?: "");
}

struct js_lvalue js_evaluate_expression(struct js_runtime *runtime,
                                        const struct jitscope_frame *frame,
                                        const struct js_expression *expression, js_error **error)
{
    g_autoptr(js_error) failure = nullptr;
    struct js_evaluator evaluator = {runtime, frame, .error = &failure};
    struct js_operand result = evaluate(&evaluator, expression);
    if (evaluator.missing)
        fail_missing(&evaluator, error);
    /* A read from a process that has gone is NOT_FOUND too, but no name is missing. */
    if (failure && failure->code == JITSCOPE_ERROR_NOT_FOUND)
        failure->code = JITSCOPE_ERROR_UNREADABLE;
    js_keep_failure(error, &failure);
    return *error ? js_no_value(nullptr).place : result.place;
}
