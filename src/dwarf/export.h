/* A symbol file for the whole code cache, which a debugger can use with no help from us. */
#pragma once

#include "model/runtime.h"

typedef struct js_export js_export;

/*
 * Reads all that the file needs. SKIPPED counts the pieces of code that could not be read. The
 * result is nullptr on failure, and otherwise good until the next look at the target.
 */
js_export *js_export_read(struct js_runtime *runtime, size_t *skipped, js_error **error);
/* The target may run meanwhile. */
bool js_export_write(js_export *symbols, const char *path, js_error **error);
void js_export_free(js_export *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_export, js_export_free)
