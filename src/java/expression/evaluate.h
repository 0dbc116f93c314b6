/* Evaluates a parsed Java expression by reading memory. doc/expressions.md has the rules. */
#pragma once

#include "java/expression/parse.h"
#include "java/object.h"

/*
 * FRAME may be nullptr if each name starts with a class. The error is JITSCOPE_ERROR_NOT_FOUND
 * only if a name is no variable, field or class in FRAME, whether or not its value is needed. A
 * variable or field that cannot be read is an unavailable result, but an error as an operand. The
 * result may point into EXPRESSION.
 */
struct js_lvalue js_evaluate_expression(struct js_runtime *runtime,
                                        const struct jitscope_frame *frame,
                                        const struct js_expression *expression, js_error **error);
