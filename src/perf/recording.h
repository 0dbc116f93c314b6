/* Prepares the file that `perf record` wrote for `perf inject --jit`. */
#pragma once

#include "model/runtime.h"

/*
 * Rewrites the recording at PATH as if we had been recorded while we mapped the jitdump at
 * DUMP_PATH. Mappings of RUNTIME's code cache are left out: each would wipe out the injected ones.
 */
bool js_link_recording(const struct js_runtime *runtime, const char *path, const char *dump_path,
                       js_error **error);
