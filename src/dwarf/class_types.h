/*
 * Defines a DWARF struct for each Java class. Other units only declare these structs, and GDB finds
 * the one definition by name. Static fields are nested in a variable that is named for the package,
 * so that shop.Cart.count is a valid C expression.
 */
#pragma once

#include "dwarf/producer.h"
#include "model/runtime.h"

/* Reads the classes in NAMES, and those that their fields lead to. The caller frees the array. */
GArray *js_read_classes(struct js_runtime *runtime, const GPtrArray *names);
/* Adds a compilation unit that defines the ENTRIES from js_read_classes(). */
void js_define_classes(struct js_producer *producer, struct js_runtime *runtime,
                       const GArray *entries);

/* Calls js_read_classes() and then js_define_classes(). */
void js_add_class_types(struct js_producer *producer, struct js_runtime *runtime,
                        const GPtrArray *names);
