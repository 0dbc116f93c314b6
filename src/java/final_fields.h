/* Reads again a field that a method has loaded, if the field cannot have changed since. */
#pragma once

#include "java/object.h"

/*
 * Returns the value of the getfield at BCI on OWNER, or of the getstatic there. It is unavailable
 * unless the field can be trusted to be constant.
 */
struct jitscope_value js_reload_final_field(struct js_runtime *runtime,
                                            const struct js_method *method, unsigned bci,
                                            struct jitscope_value owner);
