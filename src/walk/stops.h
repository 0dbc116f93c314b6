/* Finds code by name, and where a debugger can stop in a method or at a line. */
#pragma once

#include "model/runtime.h"

/* CODES are js_codes. Appends jitscope_stops. */
bool js_find_stops(struct js_runtime *runtime, const GPtrArray *codes, const char *place,
                   GArray *found, js_error **error);

/* Appends the js_codes that QUERY means: an address, a name or its end, or with nullptr all of
 * them.
 */
bool js_select_code(struct js_runtime *runtime, const char *query, GPtrArray *codes,
                    js_error **error);

/* Appends a js_stop for each exact site of CODE, whether or not a debugger should stop there. */
bool js_read_sites(struct js_runtime *runtime, const struct js_code *code, GArray *sites,
                   js_error **error);
