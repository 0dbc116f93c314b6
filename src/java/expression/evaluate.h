/*
 * Evaluates a parsed Java expression. Fields are looked up in an object's runtime class, not its
 * declared type, and array indices are checked.
 */
#pragma once

#include "java/expression/parse.h"
#include "java/object.h"

/*
 * FRAME may be nullptr if the expression starts with a class's full name. The error is
 * JITSCOPE_ERROR_NOT_FOUND only if a name is no variable, field or class in FRAME.
 */
struct js_lvalue js_evaluate_expression(struct js_runtime *runtime,
                                        const struct jitscope_frame *frame,
                                        const struct js_expression *expression, js_error **error);
