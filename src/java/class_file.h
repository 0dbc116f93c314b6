/*
 * Parses a class file (JVMS 4.1) for its SourceDebugExtension (JVMS 4.7.11), which the JVM normally
 * discards, and for the LineNumberTables (JVMS 4.7.12) that match the file to a loaded method.
 */
#pragma once

#include <glib.h>

#include "model/method.h"

struct js_class_file {
    char *smap;              /* the SourceDebugExtension, or nullptr */
    GHashTable *line_tables; /* a set with the hash of each LineNumberTable */
};

/* Returns nullptr if BYTES is not a class file, or is truncated. */
struct js_class_file *js_class_file_parse(GBytes *bytes);
void js_class_file_free(struct js_class_file *file);

/* Whether FILE has METHOD's line numbers, which is evidence that METHOD was loaded from FILE. */
bool js_class_file_has_lines_of(const struct js_class_file *file, const struct js_method *method);
