/* The parts of a class file that the JVM does not keep. */
#pragma once

#include <glib.h>

#include "model/method.h"

struct js_class_file {
    char *smap;              /* its SourceDebugExtension, or nullptr */
    GHashTable *line_tables; /* a set of hashes, by which a loaded method is known to be from it */
};

/* nullptr if BYTES are no class file. */
struct js_class_file *js_class_file_parse(GBytes *bytes);
void js_class_file_free(struct js_class_file *file);

bool js_class_file_has_lines_of(const struct js_class_file *file, const struct js_method *method);
