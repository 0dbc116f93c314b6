/* Makes the text of /tmp/perf-PID.map, by which perf names generated code, and finds its path. */
#pragma once

#include "model/runtime.h"

/* CODES are js_codes in address order. Code that changes while it is read is left out. */
void js_append_perf_map(GString *out, struct js_runtime *runtime, const GPtrArray *codes,
                        bool shows_inlining, size_t *skipped);

/* Appends the printable name for perf of a pc range of CODE, or of all CODE if given nullptr. */
void js_append_perf_name(GString *out, const struct js_code *code, const char *range_name);

char *js_perf_map_path(struct js_target *target, js_error **error);
