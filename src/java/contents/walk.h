/*
 * Takes the elements that a collection's reader walks over, and keeps those that are wanted. It
 * also checks their number against the size, which shows most changes that are half done.
 */
#pragma once

#include "java/contents/keys.h"

/* A walk that only counts may pass this many elements, so that no pause gets long. */
constexpr int64_t JS_MAX_COUNTED = 250'000;

/* Starts a walk of a collection that records its SIZE. */
void js_begin_walk(struct js_reader *reader, bool is_map, int64_t size);
/* Starts a walk of the whole collection, which gives its size. */
void js_begin_count(struct js_reader *reader, bool is_map);
/* The same for a concurrent map, whose SIZE may lag. It is counted only if all of it is wanted. */
void js_begin_estimate(struct js_reader *reader, int64_t size);

static inline bool js_wants_more(const struct js_reader *reader)
{
    return !reader->error && !reader->is_found && reader->seen < reader->stop;
}

/* Whether the walk may keep to the place that the key's hash or order leads to. */
static inline bool js_seeks_key(const struct js_reader *reader)
{
    return reader->key && reader->part != JS_VALUES;
}

void js_visit(struct js_reader *reader, struct jitscope_value element);
void js_visit_entry(struct js_reader *reader, struct jitscope_value key,
                    struct jitscope_value value);
/* Visits the fields `key` and `value` or `val`. */
void js_visit_node(struct js_reader *reader, const struct js_object *node);

/* Ends a walk of SIZE elements. A lookup that has kept to one place must not call it. */
void js_end_walk(struct js_reader *reader, int64_t size);
void js_end_count(struct js_reader *reader);

/* Jumps over the elements before the first that is wanted. Returns how many it has passed. */
size_t js_skip_ahead(struct js_reader *reader);
/* Does a whole walk of SIZE elements of ARRAY, which start at START and may wrap around. */
void js_walk_array(struct js_reader *reader, const struct js_object *array, int64_t start,
                   int64_t size);

/* The fields of a doubly linked list. Each pair starts with the one for a walk forwards. */
struct js_links {
    const char *size, *ends[2], *links[2];
};

/* Does a whole walk of a doubly linked list, whose nodes have an `item` unless IS_MAP. */
void js_walk_links(struct js_reader *reader, const struct js_object *list,
                   const struct js_links *links, bool is_map);
