/*
 * Writes Java's types for one compilation unit. Each type is a typedef with the Java name. The type
 * behind the typedef is named jitscope_KIND_SERIAL, by which the plugin's pretty-printers recognize
 * it.
 */
#pragma once

#include "dwarf/description.h"
#include "dwarf/producer.h"

/* Where a value is stored, which decides the size and form of its type. */
enum js_storage {
    JS_AS_LOCAL,  /* smaller types fill an int slot, and `set var` must write all of it */
    JS_AS_MEMBER, /* of an eliminated object */
    JS_AS_FIELD,  /* or element. An array is opaque: see array_field_type() in class_types.c */
    JS_AS_RESULT, /* in a register: a reference is a plain address */
};

struct js_types {
    struct js_producer *producer;
    struct js_runtime *runtime;
    GHashTable *named;   /* of DIEs, by storage and Java name */
    GHashTable *structs; /* of DIEs, by Java name */
    GString *key;        /* a buffer for a key of NAMED */
    unsigned unique_count;
};

void js_types_init(struct js_types *types, struct js_producer *producer,
                   struct js_runtime *runtime);
void js_types_clear(struct js_types *types);

/* The type with this DESCRIPTOR and Java NAME, or nullptr for void. */
struct js_die *js_declared_type(struct js_types *types, enum js_storage storage,
                                const char *descriptor, const char *name);
/* The type of the elements of the array NAME. */
struct js_die *js_element_type(struct js_types *types, const char *descriptor, const char *name);

/* An eliminated object has the type of its contents; anything else has its declared type. */
struct js_die *js_placement_type(struct js_types *types, enum js_storage storage,
                                 const struct js_placement *placement, const char *descriptor,
                                 const char *name);

/* Defines `union jitscope_types`: see jitscope_debugger_kind_name(). */
void js_add_value_types(struct js_types *types);

/* The type `dead NAME`. It has no members, so GDB cannot compute with it. See js_placement. */
struct js_die *js_dead_type(struct js_types *types, const char *name);

/* The type of a flattened field. It has no members, so GDB cannot misread it. */
struct js_die *js_flat_type(struct js_types *types);
