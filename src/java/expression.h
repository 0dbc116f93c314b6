/* Java expressions that only read: names, `.field`, `.length` and `[index]`. */
#pragma once

#include "java/object.h"

/* FRAME may be nullptr. */
struct jitscope_value js_evaluate_expression(struct js_runtime *runtime,
                                             const struct jitscope_frame *frame, const char *text,
                                             js_error **error);

/* nullptr if FRAME has no variable NAME. */
const struct js_variable *js_frame_variable(struct js_runtime *runtime,
                                            const struct jitscope_frame *frame, const char *name);
