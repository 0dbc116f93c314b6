/* The distinct descriptions that frames have had, and the classes that those name. */
#pragma once

#include "dwarf/description.h"

/* A distinct description. Equal ones are the same object, so they compare by address. */
struct js_meaning {
    uint64_t serial;

    /* While it is on a stack in this look at the target. */
    const struct js_frame *example;
    bool needs_shadow;

    uint64_t shadow; /* its pc, or 0 */
    const char *shadow_file;
};

struct js_meanings {
    struct js_runtime *runtime;
    GHashTable *all; /* by fingerprint */
    uint64_t made;

    GPtrArray *class_names;
    GHashTable *known_names;
    GHashTable *holders; /* of the methods met. A new one may be a namesake with other fields */
    bool has_new_classes;

    /* For one look at the target. */
    GHashTable *by_site;
    GString *places;
    struct js_arena arena;
};

void js_meanings_init(struct js_meanings *meanings, struct js_runtime *runtime);
/* Call it when the runtime forgets. */
void js_meanings_forget(struct js_meanings *meanings);
void js_meanings_clear(struct js_meanings *meanings);

/* FRAME has a site. */
struct js_meaning *js_meaning_of(struct js_meanings *meanings, const struct js_frame *frame);
/* Frees those that have no example. */
void js_meanings_drop_unused(struct js_meanings *meanings);
