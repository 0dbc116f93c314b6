/* Interns the descriptions of frames, and collects the names of the classes that they mention. */
#pragma once

#include "dwarf/description.h"

/* One distinct description. Equal descriptions share one object, so they compare by address. */
struct js_frame_symbols {
    uint64_t serial;

    /* A frame that has this description, or nullptr. Each symbol update sets these two anew. */
    const struct js_frame *example;
    bool needs_shadow;

    uint64_t shadow; /* the shadow frame's pc, or 0 */
    const char *shadow_file;
};

struct js_symbols_table {
    struct js_runtime *runtime;
    GHashTable *all; /* js_frame_symbols, by fingerprint */
    uint64_t last_serial;

    GPtrArray *class_names;
    GHashTable *known_names; /* CLASS_NAMES as a set */
    /* The classes of the methods seen. A new class may reuse a known name with other fields. */
    GHashTable *holders;
    bool has_new_classes;

    GString *location_key; /* a buffer that each lookup reuses */
};

void js_symbols_table_init(struct js_symbols_table *table, struct js_runtime *runtime);
void js_symbols_table_clear(struct js_symbols_table *table);

/* Returns the symbols of FRAME, which must have a site, and creates them if they are new. */
struct js_frame_symbols *js_symbols_table_lookup(struct js_symbols_table *table,
                                                 const struct js_frame *frame);
/* Frees the js_frame_symbols that have no example. */
void js_symbols_table_drop_unused(struct js_symbols_table *table);
