/* Writes a symbol file for the whole code cache, which a debugger can use without the plugin. */
#pragma once

#include "model/runtime.h"

typedef struct js_export js_export;

/*
 * Reads all that the file needs. SKIPPED counts the pieces of code that could not be read. The
 * result is nullptr on failure, and otherwise valid for as long as the runtime's current epoch.
 */
js_export *js_export_read(struct js_runtime *runtime, size_t *skipped, js_error **error);
/* Reads nothing from the target, which may therefore be running. */
bool js_export_write(js_export *symbols, const char *path, js_error **error);
void js_export_free(js_export *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_export, js_export_free)
