/* Finds code by name, and where a debugger can stop in a method or at a line. */
#pragma once

#include "model/runtime.h"

/* CODES are js_codes. Appends jitscope_breakpoint_locations. */
bool js_find_breakpoint_locations(struct js_runtime *runtime, const GPtrArray *codes,
                                  const char *place, GArray *found, js_error **error);
