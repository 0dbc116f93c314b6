/* Divides a piece of code into the ranges that have a name or a site of their own. */
#pragma once

#include "model/runtime.h"

/*
 * Appends js_pc_ranges that cover all of CODE. A gap that the runtime does not describe becomes a
 * range with no name and no site.
 */
bool js_list_pc_ranges(struct js_runtime *runtime, const struct js_code *code, bool wants_lines,
                       GArray *ranges, js_error **error);
