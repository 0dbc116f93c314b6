/* Splits an expression into Java's tokens (JLS 3), and says where in it a mistake is. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct js_token {
    enum { JS_END, JS_IDENTIFIER, JS_LITERAL_TOKEN, JS_SYMBOL } kind;
    const char *start, *end;
    struct jitscope_value value; /* of a literal */
    bool needs_minus;            /* 2147483648 or its long twin, which is valid only if negated */
};

struct js_lexer {
    struct js_arena *arena; /* gets the string literals */
    const char *text;
    js_error **error;
};

/* Returns the first token at or after AT. After a failure, that is always JS_END. */
struct js_token js_read_token(const struct js_lexer *lexer, const char *at);

/* Fails with PROBLEM, and with the column and the text of the place AT. */
void js_reject_at(const struct js_lexer *lexer, const char *at, const char *problem);
