/*
 * The structs that the other units only declare, so that each class is defined once: GDB finds
 * them by name. A static field is a member of a variable named for its package, as in Java.
 */
#pragma once

#include "dwarf/producer.h"
#include "model/runtime.h"

/* Adds a unit with the classes that NAMES has, and those that their fields lead to. */
void js_add_class_types(struct js_producer *producer, struct js_runtime *runtime,
                        const GPtrArray *names);
