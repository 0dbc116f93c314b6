/* The layout of objects of one class. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    JS_ACCESS_PUBLIC = 0x1,
    JS_ACCESS_PRIVATE = 0x2,
    JS_ACCESS_PROTECTED = 0x4,
    JS_ACCESS_FINAL = 0x10
};

struct js_field {
    const char *name, *descriptor;
    const char *type; /* java.lang.String */
    uint32_t offset;
    bool is_flat;     /* holds a value object's fields inline, instead of a reference */
    bool is_constant; /* static and final, with a value that the class file gives */
    uint16_t access;
};

constexpr char JS_FLAT_VALUE[] = "a flattened value object, which cannot be read yet";

struct js_class {
    const char *name; /* shop.Cart, int[] */
    const struct js_class *super;

    /* The instance fields: inherited ones first, then the class's own in declaration order. */
    const struct js_field *fields;
    size_t field_count;

    uint32_t instance_size;
    bool is_opaque; /* a placeholder class, for a runtime that cannot describe objects */

    /* The class's own static fields. They are in an object whose address is at STATICS_SLOT. */
    const struct js_field *statics;
    size_t static_count;
    uint64_t statics_slot;

    /* Only an array class has an ELEMENT, whose offset is that of the first element. */
    const struct js_field *element;
    uint32_t element_size;

    uint64_t loader; /* tells apart classes that have the same name */
};

static inline const struct js_field *js_class_member(const struct js_class *class, size_t index)
{
    return class->element ? class->element : &class->fields[index];
}
