/*
 * Checks and converts descriptors (JVMS 4.3), internal class names (JVMS 4.2.1), modified UTF-8
 * (JVMS 4.4.7) and UTF-16.
 */
#pragma once

#include "base/arena.h"

#include <stdint.h>

#include "jitscope.h"

struct js_primitive_type {
    char letter;      /* I */
    const char *name; /* int */
    const char *box;  /* java.lang.Integer */
};

/* Returns nullptr unless KIND is a primitive. */
const struct js_primitive_type *js_primitive_type(enum jitscope_value_kind kind);
/* Both return JITSCOPE_UNAVAILABLE if no primitive has this NAME, or this class as its BOX. */
enum jitscope_value_kind js_primitive_kind(const char *name);
enum jitscope_value_kind js_boxed_kind(const char *box);

/* The length of the type at the start of DESCRIPTOR, or 0 if there is none. */
size_t js_descriptor_length(const char *descriptor);
bool js_is_type_descriptor(const char *descriptor);
bool js_is_method_descriptor(const char *descriptor);
/* Returns the return type, which may be V, within a valid method descriptor. */
const char *js_return_descriptor(const char *descriptor);

/* The number of local slots that a value takes: 2 for long and double, else 1. */
static inline unsigned js_descriptor_slots(const char *descriptor)
{
    return descriptor[0] == 'J' || descriptor[0] == 'D' ? 2 : 1;
}

/* "[Ljava/lang/String;" gives "java.lang.String[]". DESCRIPTOR must start with a type, or V. */
const char *js_type_name(struct js_arena *arena, const char *descriptor);
/* "shop/Cart" gives "shop.Cart". */
const char *js_class_name(struct js_arena *arena, const char *internal_name);
/* "java.util.Map$Entry" gives "Entry". The name of an anonymous class is returned whole. */
const char *js_simple_name(const char *class_name);
/*
 * Returns a path relative to a source root, such as shop/Cart.java, for the caller to free. The
 * path is printable, and never leads out of the root. Returns nullptr if SOURCE_FILE is nullptr.
 */
char *js_source_path(const char *class_name, const char *source_file);
/* Appends "long shop.Cart.total(int, java.lang.String)". */
void js_append_signature(GString *out, const char *full_name, const char *descriptor);

/*
 * Both produce UTF-8, in which NUL and unpaired surrogates stay in modified UTF-8, as jitscope.h
 * promises. The caller frees the result of js_from_modified_utf8().
 */
void js_append_utf16(GString *out, const uint16_t *units, size_t count);
char *js_from_modified_utf8(const char *text);
