/*
 * Reads the logical contents of common JDK objects, such as the elements of a list or the text of a
 * string. Each reader mirrors the private fields of a JDK class. doc/values.md lists the classes.
 */
#pragma once

#include "java/object.h"

/* The interface that a collection has. A class that is a list and a deque counts as a list. */
enum js_role {
    JS_NO_ROLE,
    JS_ARRAY,  /* also an atomic array */
    JS_BUFFER, /* the bytes from the position to the limit */
    JS_LIST,
    JS_SET, /* an entry set is a JS_MAPPING with this role */
    JS_QUEUE,
    JS_COLLECTION, /* only a Collection, such as a map's values */
    JS_MAP,
};

struct js_contents {
    enum {
        JS_JUST_FIELDS, /* an unknown class, or an object that has a PROBLEM */
        JS_BOX,         /* ITEMS has the boxed primitive */
        JS_NAMED,       /* an enum constant or a Class: TEXT is its name */
        JS_TEXT,        /* TEXT has a prefix of the LENGTH chars */
        JS_SEQUENCE,    /* ITEMS has a prefix of the LENGTH elements */
        JS_MAPPING,     /* ITEMS alternates keys and values, for a prefix of the LENGTH entries */
        JS_PROPERTIES,  /* ITEMS has a value for each of NAMES */
        JS_FORMATTED,   /* TEXT is all that toString() returns */
        JS_HOLDER,      /* an Optional or an atomic: ITEMS has its value, if there is one */
    } kind;
    enum js_role role;
    size_t length;
    GArray *items; /* of jitscope_value */
    GString *text;
    const char *names[4];
    bool is_free_text;      /* a JS_FORMATTED text may have any characters, so it needs quotes */
    bool is_throwable;      /* the JS_PROPERTIES are a Throwable's, which also has a trace */
    size_t first_own_field; /* of a Throwable: the properties cover the fields before this one */
    const char *problem;    /* why an object of a known class has no contents, or nullptr */
};

/* Reads at most LIMIT elements, entries or chars, in the order of the object's iterator. */
void js_contents_read(const struct js_object *object, size_t limit, struct js_contents *contents);
void js_contents_clear(struct js_contents *contents);

/*
 * Appends at most LIMIT js_trace_elements of a Throwable, innermost first. Returns nullptr, or else
 * why the trace cannot be read.
 */
const char *js_contents_trace(const struct js_object *object, size_t limit, GArray *trace);

/* Whether OBJECT is a String or a builder, whose limit counts chars. */
bool js_contents_are_text(const struct js_object *object);

/*
 * Reads the element that a JS_SEQUENCE has at INDEX. If an array holds the elements, the earlier
 * ones are not read. Fails if INDEX is out of bounds, or if the element cannot be known.
 */
bool js_contents_element(const struct js_object *object, size_t index,
                         struct jitscope_value *element, js_error **error);

/* What to look for. A primitive equals only a box of its own type, as in Java. */
struct js_contents_key {
    const char *text; /* a string's text, encoded as js_append_utf16() does; or nullptr */
    struct jitscope_value value; /* if there is no TEXT: a primitive, null or an object */
};

enum js_presence { JS_UNKNOWN_PRESENCE, JS_ABSENT, JS_PRESENT };

/*
 * Finds KEY among a map's keys, or among the elements of any other collection. *FOUND is then the
 * map's value or the element. Sets *ERROR exactly if the answer cannot be known, as when it depends
 * on a comparator or an equals() method of the program's own.
 */
enum js_presence js_contents_lookup(const struct js_object *object, struct js_contents_key key,
                                    struct jitscope_value *found, js_error **error);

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
