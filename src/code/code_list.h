/* Lists the code of a running JVM, and detects code that was freed or replaced after decoding. */
#pragma once

#include "model/runtime.h"

/*
 * Returns the current js_codes in address order, or nullptr on failure. SKIPPED counts those that
 * cannot be read. Only code that is new since the last call in this epoch is decoded. If any
 * earlier code has gone, the epoch is restarted, which frees all that was decoded in it.
 */
const GPtrArray *js_code_list_refresh(struct js_runtime *runtime, size_t *skipped,
                                      js_error **error);

/*
 * Reads CODES and METHODS again, and removes each entry that has been freed or replaced. METHODS
 * may be nullptr. Returns true if nothing was removed.
 */
bool js_code_revalidate(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods);
