/* Reads the code of a JVM that runs on, and checks afterwards that it did not change meanwhile. */
#pragma once

#include "model/runtime.h"

constexpr int JS_MAX_KEPT_SIZE = 128
                                 << 20; /* of what a long look decodes, before it starts afresh */

/*
 * Replaces the js_codes in CODES by those that there are now, in address order. If CODES holds the
 * last list of this look, only what has changed since is decoded.
 */
bool js_code_list_refresh(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped,
                          js_error **error);

/* Takes out the js_codes and js_methods that have changed. Returns whether all are left. */
bool js_code_revalidate(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods);
