/* Finds the file that a class was loaded from: in a folder, a jar, or a jar inside a jar. */
#pragma once

#include "java/class_file.h"
#include "target/target.h"

struct js_class_files;

struct js_class_files *js_class_files_create(struct js_target *target);
void js_class_files_free(struct js_class_files *files);

/*
 * LOCATION is the path in the URL of the class's CodeSource. Returns nullptr if the class file
 * cannot be read. FILES owns the result.
 */
const struct js_class_file *js_class_files_find(struct js_class_files *files, const char *location,
                                                const char *class_name);
