/*
 * Java's types in one compilation unit. Each is a typedef with the Java name. What it stands for is
 * named jitscope_KIND_SERIAL, by which the GDB plugin's printers know it.
 */
#pragma once

#include "dwarf/description.h"
#include "dwarf/producer.h"

enum js_storage {
    JS_AS_LOCAL,  /* a slot holds every smaller type as an int, and `set var` must write it all */
    JS_AS_PART,   /* of an eliminated object */
    JS_AS_FIELD,  /* or element. An array stored so cannot be followed: see class_types.c */
    JS_AS_RESULT, /* in a register: a reference is a plain address */
};

struct js_types {
    struct js_producer *producer;
    struct js_runtime *runtime;
    GHashTable *named;   /* of DIEs, by storage and Java name */
    GHashTable *structs; /* of DIEs, by Java name */
    GString *key;        /* room for one of NAMED */
    unsigned private_count;
};

void js_types_init(struct js_types *types, struct js_producer *producer,
                   struct js_runtime *runtime);
void js_types_clear(struct js_types *types);

/* nullptr for void. */
struct js_die *js_declared_type(struct js_types *types, enum js_storage storage,
                                const char *descriptor, const char *name);
/* The type of the elements of the array NAME. */
struct js_die *js_element_type(struct js_types *types, const char *descriptor, const char *name);

/* An eliminated object has the type of its contents; anything else has its declared type. */
struct js_die *js_placement_type(struct js_types *types, enum js_storage storage,
                                 const struct js_placement *placement, const char *descriptor,
                                 const char *name);

/* The type of a field that is flat. It has no members, so GDB cannot misread it. */
struct js_die *js_flat_type(struct js_types *types);
