/* Finds the file that a class was loaded from: in a folder, a jar, or a jar inside a jar. */
#pragma once

#include "java/class_file.h"
#include "target/target.h"

struct js_class_files;

struct js_class_files *js_class_files_create(struct js_target *target);
void js_class_files_free(struct js_class_files *files);

/* LOCATION is the path of its CodeSource's URL. The result, if any, lasts as long as FILES. */
const struct js_class_file *js_class_files_find(struct js_class_files *files, const char *location,
                                                const char *class_name);
