/* A symbol file for the whole code cache, which a debugger can use with no help from us. */
#pragma once

#include "model/runtime.h"

/* SKIPPED counts the pieces of code that could not be read. */
bool js_export_symbols(struct js_runtime *runtime, const char *path, size_t *skipped,
                       js_error **error);
