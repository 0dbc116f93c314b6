/*
 * Writes a jitdump: timestamped code records, from which `perf inject --jit` makes an ELF file for
 * each method. The format is in Linux's tools/perf/Documentation/jitdump-specification.txt.
 */
#pragma once

#include "model/runtime.h"

struct js_jitdump;

/* RUNTIME must outlive the jitdump, which decodes into an epoch of its own. */
struct js_jitdump *js_jitdump_create(struct js_runtime *runtime, const char *directory,
                                     js_error **error);
void js_jitdump_destroy(struct js_jitdump *dump);

const char *js_jitdump_path(const struct js_jitdump *dump);
/* Appends the code that is new since the last update. */
bool js_jitdump_update(struct js_jitdump *dump, js_error **error);
