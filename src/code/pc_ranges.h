/* Divides a piece of code into the ranges that have a name or a site of their own. */
#pragma once

#include "model/runtime.h"

/* Appends js_pc_ranges that cover all of CODE. One that has no name or site is the code's own. */
bool js_list_pc_ranges(struct js_runtime *runtime, const struct js_code *code, bool wants_lines,
                       GArray *ranges, js_error **error);
