/*
 * Prepares the file that `perf record` wrote for `perf inject --jit`. The format is in Linux's
 * tools/perf/Documentation/perf.data-file-format.txt.
 */
#pragma once

#include "model/runtime.h"

/*
 * Rewrites the recording at PATH. It adds an event in which this process maps the jitdump at
 * DUMP_PATH, which is how perf finds that file. It drops the mmap events of RUNTIME's code cache,
 * since each would replace the mappings that perf injects.
 */
bool js_link_recording(const struct js_runtime *runtime, const char *path, const char *dump_path,
                       js_error **error);
