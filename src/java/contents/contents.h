/*
 * Reads the logical contents of common JDK objects, such as the elements of a list or the text of a
 * string. Each reader mirrors the private fields of a class in java.lang, java.nio or java.util:
 * reader_for() in contents.c lists those classes.
 */
#pragma once

#include "java/object.h"

struct js_contents {
    enum {
        JS_JUST_FIELDS, /* an unknown class, or an object that is unreadable or being modified */
        JS_BOX,         /* ITEMS has the boxed primitive */
        JS_NAMED,       /* an enum constant or a Class: TEXT is its name */
        JS_TEXT,        /* TEXT has a prefix of the LENGTH chars */
        JS_SEQUENCE,    /* ITEMS has a prefix of the LENGTH elements */
        JS_MAPPING,     /* ITEMS alternates keys and values, for a prefix of the LENGTH entries */
        JS_PROPERTIES,  /* ITEMS has a value for each of NAMES */
    } kind;
    size_t length;
    GArray *items; /* of jitscope_value */
    GString *text;
    const char *const *names;
};

/* Reads at most LIMIT elements, entries or chars. */
void js_contents_read(const struct js_object *object, size_t limit, struct js_contents *contents);
void js_contents_clear(struct js_contents *contents);

typedef struct js_contents js_contents;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(js_contents, js_contents_clear)

static inline struct jitscope_value js_contents_item(const struct js_contents *contents,
                                                     size_t index)
{
    return g_array_index(contents->items, struct jitscope_value, index);
}

/* Returns the number of elements, entries or properties that were read. */
static inline size_t js_contents_count(const struct js_contents *contents)
{
    return contents->items->len / (contents->kind == JS_MAPPING ? 2 : 1);
}

static inline bool js_contents_has_length(const struct js_contents *contents)
{
    return contents->kind == JS_SEQUENCE || contents->kind == JS_MAPPING;
}
