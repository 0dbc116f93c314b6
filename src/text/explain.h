/* The output of the GDB commands `jit frame` and `jit find`. */
#pragma once

#include "walk/walker.h"

bool js_append_frame_layout(GString *out, struct js_runtime *runtime, const struct js_frame *frame,
                            js_error **error);
void js_append_address_explanation(GString *out, struct js_walker *walker, uint64_t address);
