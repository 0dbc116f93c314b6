/* Finds code by name or address, and lists its sites. */
#pragma once

#include "model/runtime.h"

/* Whether NAME is all of FULL, or a suffix of FULL that follows a dot. */
bool js_name_matches(const char *full, const char *name);

/*
 * Appends the js_codes that QUERY selects. QUERY is an address such as 0x7f00, a name as
 * js_name_matches() takes it, or nullptr for all code.
 */
bool js_select_code(struct js_runtime *runtime, const char *query, GPtrArray *codes,
                    js_error **error);

/* Appends a js_pc_site for each exact site of CODE, whether or not a debugger should stop there. */
bool js_read_sites(struct js_runtime *runtime, const struct js_code *code, GArray *sites,
                   js_error **error);
