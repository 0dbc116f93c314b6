/* The map by which perf names generated code: a line of start, size and name for each piece. */
#pragma once

#include "model/runtime.h"

/* CODES are js_codes. */
void js_append_perf_map(GString *out, const GPtrArray *codes);

char *js_perf_map_path(struct js_target *target, js_error **error);
