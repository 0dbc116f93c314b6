/* Parses the Java expressions that only read (JLS 15). doc/expressions.md lists them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

constexpr int JS_MAX_EXPRESSION_LENGTH = 4096; /* in bytes */
constexpr int JS_MAX_EXPRESSION_DEPTH = 200;   /* bounds the recursion of parsing and evaluating */

/* Each row has an id, a symbol, and for a binary operator its precedence. */
#define JS_OPERATORS(O)                                                                            \
    O(NOT, "!", 0)                                                                                 \
    O(COMPLEMENT, "~", 0)                                                                          \
    O(CONDITIONAL_OR, "||", 1)                                                                     \
    O(CONDITIONAL_AND, "&&", 2)                                                                    \
    O(OR, "|", 3)                                                                                  \
    O(XOR, "^", 4)                                                                                 \
    O(AND, "&", 5)                                                                                 \
    O(EQUAL, "==", 6)                                                                              \
    O(NOT_EQUAL, "!=", 6)                                                                          \
    O(LESS, "<", 7)                                                                                \
    O(LESS_OR_EQUAL, "<=", 7)                                                                      \
    O(GREATER, ">", 7)                                                                             \
    O(GREATER_OR_EQUAL, ">=", 7)                                                                   \
    O(INSTANCEOF, "instanceof", 7)                                                                 \
    O(SHIFT_LEFT, "<<", 8)                                                                         \
    O(SHIFT_RIGHT, ">>", 8)                                                                        \
    O(SHIFT_UNSIGNED, ">>>", 8)                                                                    \
    O(PLUS, "+", 9)                                                                                \
    O(MINUS, "-", 9)                                                                               \
    O(TIMES, "*", 10)                                                                              \
    O(DIVIDE, "/", 10)                                                                             \
    O(REMAINDER, "%", 10)

#define JS_OPERATOR_ID(id, ...) JS_OP_##id,
enum js_operator { JS_OPERATORS(JS_OPERATOR_ID) JS_OPERATOR_COUNT };

struct js_expression {
    enum js_expression_kind {
        JS_LITERAL,      /* VALUE */
        JS_NAME,         /* NAME */
        JS_FIELD_ACCESS, /* OPERAND.NAME */
        JS_ARRAY_ACCESS, /* OPERAND[SECOND] */
        JS_METHOD_CALL,  /* OPERAND.NAME(SECOND, THIRD), where any of the three may be absent */
        JS_UNARY,        /* OP OPERAND */
        JS_BINARY,       /* OPERAND OP SECOND */
        JS_CONDITIONAL,  /* OPERAND ? SECOND : THIRD */
        JS_CAST,         /* (SECOND) OPERAND */
        JS_INSTANCEOF,   /* OPERAND instanceof SECOND */
    } kind;
    const char *text; /* the first LENGTH bytes are this expression, for messages */
    int length, height;

    struct jitscope_value value;
    const char *name;
    const char *dotted_name; /* a.b.c, if the expression is only that and so may name a class */
    int dimensions;          /* the number of [] after a type */
    enum js_operator op;
    const struct js_expression *operand, *second, *third;
};

/*
 * Allocates the tree in ARENA. The tree refers to no target, so it can be evaluated again each time
 * the target stops.
 */
const struct js_expression *js_parse_expression(const char *text, struct js_arena *arena,
                                                js_error **error);
