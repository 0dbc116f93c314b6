/* The layout of objects of one class. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct js_field {
    const char *name, *descriptor;
    const char *type; /* java.lang.String */
    uint32_t offset;
    bool is_flat; /* it holds a value object's own fields instead of a reference */
};

constexpr char JS_FLAT_VALUE[] = "a flattened value object, which cannot be read yet";

struct js_class {
    const char *name; /* shop.Cart, int[] */
    const struct js_class *super;

    /* Instance fields: the superclass's, then its own in the order of declaration. */
    const struct js_field *fields;
    size_t field_count;

    uint32_t instance_size;
    bool is_opaque; /* stands for any class, in a runtime that does not describe its objects */

    /* Its own static fields. Their offsets are in an object whose address is at STATICS_SLOT. */
    const struct js_field *statics;
    size_t static_count;
    uint64_t statics_slot;

    /* Of an array, where OFFSET is that of the first element. nullptr otherwise. */
    const struct js_field *element;
    uint32_t element_size;
};

static inline const struct js_field *js_class_member(const struct js_class *class, size_t index)
{
    return class->element ? class->element : &class->fields[index];
}
