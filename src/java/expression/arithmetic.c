#include "java/expression/arithmetic.h"

#include <math.h>

#include "java/names.h"
#include "model/value.h"

/* Keeps as many of the low BITS as KIND holds. */
static struct jitscope_value wrap(uint64_t bits, enum jitscope_value_kind kind)
{
    return js_primitive(bits, js_primitive_type(kind)->letter, JS_PLAIN);
}

static struct jitscope_value round_to(double real, enum jitscope_value_kind kind)
{
    return (struct jitscope_value){kind, .as.real = kind == JITSCOPE_FLOAT ? (float)real : real};
}

static int64_t saturate(double real, int64_t min, int64_t max)
{
    if (isnan(real))
        return 0;
    if (real <= (double)min)
        return min;
    return real >= (double)max ? max : (int64_t)real;
}

struct jitscope_value js_convert(struct jitscope_value value, enum jitscope_value_kind kind)
{
    bool is_real = value.kind >= JITSCOPE_FLOAT;
    if (kind >= JITSCOPE_FLOAT && is_real)
        return round_to(value.as.real, kind);
    /* A long is rounded to a float once, and not by way of a double. */
    if (kind >= JITSCOPE_FLOAT)
        return round_to(kind == JITSCOPE_FLOAT ? (float)value.as.integer : (double)value.as.integer,
                        kind);
    if (!is_real)
        return wrap(value.as.integer, kind);
    return wrap(kind == JITSCOPE_LONG ? saturate(value.as.real, INT64_MIN, INT64_MAX)
                                      : saturate(value.as.real, INT32_MIN, INT32_MAX),
                kind);
}

enum jitscope_value_kind js_unary_kind(enum js_operator op, enum jitscope_value_kind kind)
{
    if (op == JS_OP_NOT)
        return kind == JITSCOPE_BOOLEAN ? kind : JITSCOPE_UNAVAILABLE;
    bool fits = op == JS_OP_COMPLEMENT ? js_is_integral(kind) : js_is_numeric(kind);
    return fits ? js_promoted(kind, kind) : JITSCOPE_UNAVAILABLE;
}

struct jitscope_value js_apply_unary(enum js_operator op, struct jitscope_value value)
{
    enum jitscope_value_kind kind = js_unary_kind(op, value.kind);
    if (op == JS_OP_PLUS)
        return js_convert(value, kind);
    if (kind >= JITSCOPE_FLOAT)
        return round_to(-value.as.real, kind);
    uint64_t bits = value.as.integer;
    if (op == JS_OP_NOT)
        return wrap(!bits, kind);
    return wrap(op == JS_OP_MINUS ? -bits : ~bits, kind);
}

static bool is_shift(enum js_operator op)
{
    return op >= JS_OP_SHIFT_LEFT && op <= JS_OP_SHIFT_UNSIGNED;
}

static bool is_comparison(enum js_operator op)
{
    return op >= JS_OP_EQUAL && op <= JS_OP_GREATER_OR_EQUAL;
}

enum jitscope_value_kind js_binary_kind(enum js_operator op, enum jitscope_value_kind left,
                                        enum jitscope_value_kind right)
{
    if (left == JITSCOPE_BOOLEAN && right == JITSCOPE_BOOLEAN)
        return op <= JS_OP_NOT_EQUAL ? JITSCOPE_BOOLEAN : JITSCOPE_UNAVAILABLE;
    if (!js_is_numeric(left) || !js_is_numeric(right) || op <= JS_OP_CONDITIONAL_AND)
        return JITSCOPE_UNAVAILABLE;
    if (is_comparison(op))
        return JITSCOPE_BOOLEAN;
    if (op < JS_OP_PLUS && !js_is_integral(js_promoted(left, right)))
        return JITSCOPE_UNAVAILABLE;
    return js_promoted(left, is_shift(op) ? left : right);
}

/* With a NaN, none of the three is true. */
static bool compare(enum js_operator op, bool is_less, bool is_equal, bool is_greater)
{
    switch (op) {
    case JS_OP_EQUAL:
        return is_equal;
    case JS_OP_NOT_EQUAL:
        return !is_equal;
    case JS_OP_LESS:
        return is_less;
    case JS_OP_LESS_OR_EQUAL:
        return is_less || is_equal;
    case JS_OP_GREATER:
        return is_greater;
    default:
        return is_greater || is_equal;
    }
}

/* A double has enough bits that rounding one of these results to a float is exact. */
static double apply_to_reals(enum js_operator op, double a, double b)
{
    switch (op) {
    case JS_OP_PLUS:
        return a + b;
    case JS_OP_MINUS:
        return a - b;
    case JS_OP_TIMES:
        return a * b;
    case JS_OP_DIVIDE:
        return a / b;
    default:
        return fmod(a, b);
    }
}

/* The arithmetic is unsigned wherever it may overflow, since C leaves signed overflow undefined. */
static uint64_t apply_to_integers(enum js_operator op, int64_t a, int64_t b, bool is_long)
{
    uint64_t bits = a;
    unsigned distance = b & (is_long ? 63 : 31);
    switch (op) {
    case JS_OP_CONDITIONAL_OR:
    case JS_OP_OR:
        return a | b;
    case JS_OP_CONDITIONAL_AND:
    case JS_OP_AND:
        return a & b;
    case JS_OP_XOR:
        return a ^ b;
    case JS_OP_SHIFT_LEFT:
        return bits << distance;
    case JS_OP_SHIFT_RIGHT:
        return a >> distance;
    case JS_OP_SHIFT_UNSIGNED:
        return (is_long ? bits : (uint32_t)bits) >> distance;
    case JS_OP_PLUS:
        return bits + b;
    case JS_OP_MINUS:
        return bits - b;
    case JS_OP_TIMES:
        return bits * b;
    case JS_OP_DIVIDE:
        return b == -1 ? -bits : (uint64_t)(a / b);
    default:
        return b == -1 ? 0 : a % b;
    }
}

struct jitscope_value js_apply_binary(enum js_operator op, struct jitscope_value left,
                                      struct jitscope_value right)
{
    enum jitscope_value_kind result = js_binary_kind(op, left.kind, right.kind);
    enum jitscope_value_kind kind = js_promoted(left.kind, right.kind);
    if (kind >= JITSCOPE_FLOAT) {
        double a = js_convert(left, kind).as.real;
        double b = js_convert(right, kind).as.real;
        return is_comparison(op) ? wrap(compare(op, a < b, a == b, b < a), result)
                                 : round_to(apply_to_reals(op, a, b), result);
    }
    int64_t a = left.as.integer;
    int64_t b = right.as.integer;
    if (is_comparison(op))
        return wrap(compare(op, a < b, a == b, b < a), result);
    if (op >= JS_OP_DIVIDE && b == 0)
        return js_unavailable("division by zero");
    return wrap(apply_to_integers(op, a, b, result == JITSCOPE_LONG), result);
}
