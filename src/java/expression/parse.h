/* Parses Java expressions that only read: names, ints, `.field`, `.length` and `[index]`. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct js_expression {
    enum js_expression_kind { JS_INT_LITERAL, JS_NAME, JS_FIELD_ACCESS, JS_ARRAY_ACCESS } kind;
    const char *text; /* the first LENGTH bytes are this expression, for messages */
    int length;

    int32_t literal;
    const char *name;                    /* the identifier, or the field that is accessed */
    const struct js_expression *operand; /* of either kind of access */
    const struct js_expression *index;
};

/*
 * Allocates the tree in ARENA. The tree refers to no target, so it can be evaluated again each time
 * the target stops.
 */
const struct js_expression *js_parse_expression(const char *text, struct js_arena *arena,
                                                js_error **error);
