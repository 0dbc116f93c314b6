/* Writes a primitive value to a local variable, field or array element in the target. */
#pragma once

#include "java/object.h"

bool js_assign_variable(struct js_runtime *runtime, const struct js_frame *frame,
                        const struct js_variable *variable, struct jitscope_value value,
                        js_error **error);
bool js_assign_member(const struct js_object *object, size_t index, struct jitscope_value value,
                      js_error **error);
