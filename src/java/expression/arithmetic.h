/* Java's conversions and operators on primitive values (JLS 5.1, 5.6 and 15.15 to 15.22). */
#pragma once

#include "java/expression/parse.h"

static inline bool js_is_numeric(enum jitscope_value_kind kind)
{
    return kind >= JITSCOPE_BYTE && kind <= JITSCOPE_DOUBLE;
}

static inline bool js_is_integral(enum jitscope_value_kind kind)
{
    return kind >= JITSCOPE_BYTE && kind <= JITSCOPE_LONG;
}

/* Binary numeric promotion. */
static inline enum jitscope_value_kind js_promoted(enum jitscope_value_kind a,
                                                   enum jitscope_value_kind b)
{
    enum jitscope_value_kind wider = MAX(a, b);
    return MAX(wider, JITSCOPE_INT);
}

/* Casts one number to another KIND. A boolean can be cast only to a boolean. */
struct jitscope_value js_convert(struct jitscope_value value, enum jitscope_value_kind kind);

/* Both give the kind of the result, or JITSCOPE_UNAVAILABLE if OP does not take such operands. */
enum jitscope_value_kind js_unary_kind(enum js_operator op, enum jitscope_value_kind kind);
enum jitscope_value_kind js_binary_kind(enum js_operator op, enum jitscope_value_kind left,
                                        enum jitscope_value_kind right);

/* OP must take these operands. The result is unavailable after an integer division by zero. */
struct jitscope_value js_apply_unary(enum js_operator op, struct jitscope_value value);
struct jitscope_value js_apply_binary(enum js_operator op, struct jitscope_value left,
                                      struct jitscope_value right);
