/* The distinct descriptions that frames have had, and the classes that those name. */
#pragma once

#include "dwarf/description.h"

/* A distinct description. Equal ones are the same object, so they compare by address. */
struct js_frame_symbols {
    uint64_t serial;

    /* While it is on a stack in this look at the target. */
    const struct js_frame *example;
    bool needs_shadow;

    uint64_t shadow; /* its pc, or 0 */
    const char *shadow_file;
};

struct js_symbols_table {
    struct js_runtime *runtime;
    GHashTable *all; /* by fingerprint */
    uint64_t made;

    GPtrArray *class_names;
    GHashTable *known_names;
    GHashTable *holders; /* of the methods met. A new one may be a namesake with other fields */
    bool has_new_classes;

    GString *places; /* a buffer that each lookup reuses */
};

void js_symbols_table_init(struct js_symbols_table *table, struct js_runtime *runtime);
void js_symbols_table_clear(struct js_symbols_table *table);

/* FRAME has a site. */
struct js_frame_symbols *js_symbols_table_lookup(struct js_symbols_table *table,
                                                 const struct js_frame *frame);
/* Frees those that have no example. */
void js_symbols_table_drop_unused(struct js_symbols_table *table);
