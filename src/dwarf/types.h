/*
 * Java's types in one compilation unit. Each is a typedef with the Java name. What it stands for is
 * named jitscope_KIND_SERIAL, by which the GDB plugin's printers know it.
 */
#pragma once

#include "dwarf/description.h"
#include "dwarf/producer.h"

struct js_types {
    struct js_producer *producer;
    const struct js_runtime *runtime;
    unsigned serial;   /* of the unit */
    GHashTable *named; /* of DIEs, by Java name */
    Dwarf_P_Die pointer;
    unsigned eliminated_count;
};

/* NULL for void. */
Dwarf_P_Die js_declared_type(struct js_types *types, const char *descriptor, const char *name);

/* An eliminated object has the type of its contents; anything else has its declared type. */
Dwarf_P_Die js_placement_type(struct js_types *types, const struct js_placement *placement,
                              const char *descriptor, const char *name);
