/*
 * What the readers of this folder share. A view, such as a sublist, notes in the js_reader how it
 * differs from the collection behind it, and passes the reader on. The collection that has the
 * elements then walks them, and walk.h picks out the ones that are wanted.
 */
#pragma once

#include "java/contents/contents.h"

constexpr int JS_MAX_VIEWS = 64; /* of one another */

struct js_comparand;

struct js_bound {
    struct js_comparand *key; /* nullptr if there is no bound */
    bool is_inclusive;
};

struct js_reader {
    struct js_runtime *runtime;
    struct js_contents *contents;
    size_t first, limit;      /* which elements are wanted */
    struct js_comparand *key; /* set for a lookup */
    bool is_found;            /* ITEMS then has the result */
    const char *doubt;        /* why a key that is not found may be there all the same */

    /* The views so far. */
    enum js_part { JS_WHOLE, JS_KEYS, JS_VALUES } part;
    bool is_reversed;
    bool is_sublist; /* the contents' length is set already */
    size_t skip;     /* how many elements the sublists leave out, in the direction of the walk */
    struct js_bound low, high;
    int views;

    /* The walk. */
    size_t seen, stop;
    bool is_counting; /* the length will be the number that the walk has seen */
    bool is_by_identity, forbids_null;
    int order; /* of a sorted map: 1 if natural, -1 if the reverse, and 0 if unknown */

    size_t steps;
    js_error *error;
};

struct js_known_class;
typedef void js_read_contents(struct js_reader *reader, const struct js_object *object,
                              const struct js_known_class *known);

/* A row of a reader's table. A row with no pattern ends the table. */
struct js_known_class {
    const char *pattern; /* for fnmatch(), of the class's name without a leading "java." */
    js_read_contents *read;
    enum js_role role;
    const char *field, *second_field; /* their meaning is up to READ */
    enum js_part part;
    bool is_reversed;
    bool covers_subclasses; /* whatever they override */
};

extern const struct js_known_class js_basic_classes[], js_hash_classes[], js_holder_classes[],
    js_immutable_classes[], js_list_classes[], js_locator_classes[], js_number_classes[],
    js_queue_classes[], js_sorted_classes[], js_throwable_classes[], js_time_classes[],
    js_view_classes[], js_enum_classes[], js_buffer_classes[];

/* Reads OBJECT by its class's row. Returns false if it has none. */
bool js_read_known(struct js_reader *reader, const struct js_object *object);
/* Reads the COLLECTION that a view shows, and fails if it has no row. */
void js_read_behind(struct js_reader *reader, const struct js_object *collection);
/* Whether the row of CLASS has the reader READ. */
bool js_is_read_by(struct js_runtime *runtime, const struct js_class *class,
                   js_read_contents *read);
js_read_contents js_read_text, js_read_box, js_read_view, js_read_array, js_read_empty;
/* Upcasts CONSTANT to Enum, and returns the enum that declares it, or nullptr. */
const struct js_class *js_enum_class(struct js_object *constant);

/*
 * Returns the first class from CLASS up that declares one of METHODS, which end with nullptr, and
 * sets *METHOD. The search stops short of the class ANCESTOR. Returns nullptr if it finds none.
 */
const struct js_class *js_find_override(struct js_runtime *runtime, const struct js_class *class,
                                        const char *ancestor, const char *const *methods,
                                        const char **method, js_error **error);

/* In these, NAME may list a field's names in different releases, as in "val|value". */
struct jitscope_value js_get(const struct js_object *object, const char *name);
/* Reads a field of any integral type, or a boolean. */
int64_t js_get_integer(struct js_reader *reader, const struct js_object *object, const char *name);
/* These two return false on an error, and also, with no error, for null. */
bool js_follow(struct js_reader *reader, struct jitscope_value value, struct js_object *object);
bool js_follow_field(struct js_reader *reader, const struct js_object *holder, const char *name,
                     struct js_object *object);
/* For these two, null is an error. */
bool js_need_field(struct js_reader *reader, const struct js_object *holder, const char *name,
                   struct js_object *object);
bool js_need_array(struct js_reader *reader, const struct js_object *holder, const char *name,
                   struct js_object *array);
/* Like js_follow_field(), but anything other than an array is an error. */
bool js_follow_array(struct js_reader *reader, const struct js_object *holder, const char *name,
                     struct js_object *array);
/* Reads a static field, which must exist. */
struct jitscope_value js_get_static(struct js_reader *reader, const struct js_class *class,
                                    const char *name);
/* Appends the whole of the String in a field. Returns false for null or on an error. */
bool js_append_string_field(struct js_reader *reader, const struct js_object *holder,
                            const char *name, GString *out);

/* Notices that a chain of nodes is a ring, by Brent's method. It starts as zeros. */
struct js_chain {
    uint64_t mark;
    size_t length;
};

/* Like js_follow(), but fails if CHAIN has come round to an earlier node. */
bool js_follow_chain(struct js_reader *reader, struct js_chain *chain, struct jitscope_value next,
                     struct js_object *node);

/* Counts a step of a loop that could be endless. Returns false on any error. */
bool js_take_step(struct js_reader *reader);
/* Fails unless an invariant HOLDS that the JDK breaks only for a moment. Returns false on any
 * error. */
bool js_require_settled(struct js_reader *reader, bool holds);
#define js_refuse(reader, ...) js_fail(&(reader)->error, JITSCOPE_ERROR_UNSUPPORTED, __VA_ARGS__)

static inline void js_add_item(const struct js_reader *reader, struct jitscope_value value)
{
    g_array_append_val(reader->contents->items, value);
}

/* Returns the text of a JS_FORMATTED object, to append to. */
static inline GString *js_begin_text(const struct js_reader *reader)
{
    reader->contents->kind = JS_FORMATTED;
    return reader->contents->text;
}

/* NAME must be a literal. */
static inline void js_add_property(const struct js_reader *reader, const char *name,
                                   struct jitscope_value value)
{
    reader->contents->kind = JS_PROPERTIES;
    reader->contents->names[reader->contents->items->len] = name;
    js_add_item(reader, value);
}

static inline bool js_is_null(struct jitscope_value value)
{
    return value.kind == JITSCOPE_REFERENCE && !value.as.address;
}

/* Whether A and B are the same object, or both null. */
bool js_is_same_object(struct jitscope_value a, struct jitscope_value b);
struct jitscope_value js_value_of(const struct js_object *object);

/* Some maps store a MASK object in place of null. */
static inline struct jitscope_value js_unmask(struct jitscope_value value,
                                              struct jitscope_value mask)
{
    return js_is_same_object(value, mask) ? js_reference(0) : value;
}

/* Adds up the base and the cells of an adder or a ConcurrentHashMap. TYPE is 'J' or 'D'. */
struct jitscope_value js_sum_cells(struct js_reader *reader, const struct js_object *adder,
                                   char type);
