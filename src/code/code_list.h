/* Reads the code of a JVM that runs on, and checks afterwards that it did not change meanwhile. */
#pragma once

#include "model/runtime.h"

/*
 * Returns the js_codes that there are now, in address order, or nullptr on failure. Only code that
 * is new since the last call in this epoch is decoded. If any has gone, it restarts the epoch.
 */
const GPtrArray *js_code_list_refresh(struct js_runtime *runtime, size_t *skipped,
                                      js_error **error);

/* Takes out the js_codes and js_methods that have changed. Returns whether all are left. */
bool js_code_revalidate(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods);
