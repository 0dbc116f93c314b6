/* The /tmp/perf-PID.map file. */
#pragma once

#include "model/runtime.h"

/* CODES are js_codes in address order. Those that change while they are read are left out. */
void js_append_perf_map(GString *out, struct js_runtime *runtime, const GPtrArray *codes,
                        bool shows_inlining, size_t *skipped);

/* Appends the printable name by which perf knows a part of CODE, or with nullptr all of it. */
void js_append_perf_name(GString *out, const struct js_code *code, const char *part_name);

char *js_perf_map_path(struct js_target *target, js_error **error);
