/* Descriptors, class names and Java's text encodings. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* The length of the type at the start of DESCRIPTOR, or 0 if there is none. */
size_t js_descriptor_length(const char *descriptor);
bool js_is_type_descriptor(const char *descriptor);
bool js_is_method_descriptor(const char *descriptor);
/* The end of a valid method descriptor: a type, or V. */
const char *js_return_descriptor(const char *descriptor);

/* 2 for long and double, else 1. */
static inline unsigned js_descriptor_slots(const char *descriptor)
{
    return descriptor[0] == 'J' || descriptor[0] == 'D' ? 2 : 1;
}

/* "[Ljava/lang/String;" gives "java.lang.String[]". DESCRIPTOR must start with a type, or V. */
const char *js_type_name(struct js_arena *arena, const char *descriptor);
/* "shop/Cart" gives "shop.Cart". */
const char *js_class_name(struct js_arena *arena, const char *internal_name);
/*
 * shop/Cart.java, as it lies under a source root: printable, and never leading out of that root.
 * The caller frees it. nullptr if SOURCE_FILE is.
 */
char *js_source_path(const char *class_name, const char *source_file);
/* Appends "long shop.Cart.total(int, java.lang.String)". */
void js_append_signature(GString *out, const char *full_name, const char *descriptor);

/* Both give the encoding that jitscope.h describes. The caller frees the second's result. */
void js_append_utf16(GString *out, const uint16_t *units, size_t count);
char *js_from_modified_utf8(const char *text);
