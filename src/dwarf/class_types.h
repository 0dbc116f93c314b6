/*
 * The structs that the other units only declare, so that each class is defined once: GDB finds
 * them by name. A static field is a member of a variable named for its package, as in Java.
 */
#pragma once

#include "dwarf/producer.h"
#include "model/runtime.h"

/* The classes that NAMES has, and those that their fields lead to. The caller frees the array. */
GArray *js_read_classes(struct js_runtime *runtime, const GPtrArray *names);
/* Adds a unit with those. */
void js_define_classes(struct js_producer *producer, struct js_runtime *runtime,
                       const GArray *entries);

/* Both steps at once. */
void js_add_class_types(struct js_producer *producer, struct js_runtime *runtime,
                        const GPtrArray *names);
