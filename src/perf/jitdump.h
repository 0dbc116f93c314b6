/* The file of timed code records from which `perf inject --jit` makes a library for each method. */
#pragma once

#include "model/runtime.h"

struct js_jitdump;

/* It uses RUNTIME's look until it is destroyed. */
struct js_jitdump *js_jitdump_create(struct js_runtime *runtime, const char *directory,
                                     js_error **error);
void js_jitdump_destroy(struct js_jitdump *dump);

const char *js_jitdump_path(const struct js_jitdump *dump);
/* Adds the code that is new. */
bool js_jitdump_update(struct js_jitdump *dump, js_error **error);
