#include "java/contents/walk.h"

static void begin(struct js_reader *reader, bool is_map)
{
    reader->contents->kind = is_map && reader->part == JS_WHOLE ? JS_MAPPING : JS_SEQUENCE;
    if (reader->key && reader->contents->role < JS_LIST)
        js_refuse(reader, "it is not a collection that can be searched");
    if (reader->key && reader->contents->kind == JS_MAPPING && reader->contents->role != JS_MAP)
        js_refuse(reader, "a set of entries cannot be searched");
}

void js_begin_walk(struct js_reader *reader, bool is_map, int64_t size)
{
    struct js_contents *contents = reader->contents;
    begin(reader, is_map);
    if (!reader->is_sublist)
        contents->length = size;
    if (!js_require_settled(reader, size >= 0 && reader->skip + contents->length <= (size_t)size) ||
        reader->first > contents->length)
        return;
    size_t wanted = MIN(reader->limit, contents->length - reader->first);
    size_t end = reader->skip + reader->first + wanted;
    /* Going one further shows whether there are more elements than the size says. */
    if (wanted || (!size && reader->limit))
        reader->stop = end + (end == (size_t)size);
}

void js_begin_count(struct js_reader *reader, bool is_map)
{
    begin(reader, is_map);
    reader->is_counting = true;
    reader->stop = reader->key ? SIZE_MAX : MAX(reader->limit, JS_MAX_COUNTED);
    reader->stop += reader->stop < SIZE_MAX;
}

void js_begin_estimate(struct js_reader *reader, int64_t size)
{
    size = MAX(size, 0);
    if (reader->first >= (size_t)size || (size_t)size - reader->first <= reader->limit)
        js_begin_count(reader, true);
    else
        js_begin_walk(reader, true, size);
}

/* Counts an element or a key, and returns whether it is wanted. */
static bool take(struct js_reader *reader, struct jitscope_value key)
{
    size_t index = reader->seen++;
    size_t start = reader->skip + reader->first;
    if (!js_take_step(reader) || index < start || index - start >= reader->limit)
        return false;
    reader->is_found = reader->key && js_key_matches(reader, key);
    return !reader->key || reader->is_found;
}

void js_visit(struct js_reader *reader, struct jitscope_value element)
{
    js_require_settled(reader, !reader->forbids_null || !js_is_null(element));
    if (take(reader, element))
        js_add_item(reader, element);
}

void js_visit_entry(struct js_reader *reader, struct jitscope_value key,
                    struct jitscope_value value)
{
    if (reader->part != JS_WHOLE) {
        js_visit(reader, reader->part == JS_KEYS ? key : value);
    } else if (take(reader, key)) {
        js_add_item(reader, key);
        js_add_item(reader, value);
    }
}

void js_visit_node(struct js_reader *reader, const struct js_object *node)
{
    js_visit_entry(reader, js_get(node, "key"), js_get(node, "value|val"));
}

void js_end_walk(struct js_reader *reader, int64_t size)
{
    if (reader->is_counting)
        js_end_count(reader);
    else if (!reader->is_found)
        js_require_settled(reader, reader->seen == MIN(reader->stop, (size_t)size));
}

void js_end_count(struct js_reader *reader)
{
    reader->contents->length = reader->seen;
    if (reader->seen >= reader->stop)
        js_refuse(reader, "it records no size, and has more than %zu elements", reader->stop - 1);
}

size_t js_skip_ahead(struct js_reader *reader)
{
    return reader->seen = MIN(reader->skip + reader->first, reader->stop);
}

void js_walk_array(struct js_reader *reader, const struct js_object *array, int64_t start,
                   int64_t size)
{
    js_begin_walk(reader, false, size);
    js_require_settled(reader, (size_t)size <= array->count && (size_t)start <= array->count);
    for (size_t i = js_skip_ahead(reader); js_wants_more(reader) && i < (size_t)size; i++) {
        size_t index = start + (reader->is_reversed ? size - 1 - i : i);
        js_visit(reader, js_object_member(array, index % array->count));
    }
}

void js_walk_links(struct js_reader *reader, const struct js_object *list,
                   const struct js_links *links, bool is_map)
{
    int64_t size = js_get_integer(reader, list, links->size);
    bool back = reader->is_reversed;
    struct jitscope_value previous = js_reference(0);
    struct js_object node;
    js_begin_walk(reader, is_map, size);
    for (struct jitscope_value next = js_get(list, links->ends[back]);
         js_wants_more(reader) && js_follow(reader, next, &node);
         previous = next, next = js_get(&node, links->links[back])) {
        js_require_settled(reader, js_is_same_object(js_get(&node, links->links[!back]), previous));
        if (is_map)
            js_visit_node(reader, &node);
        else
            js_visit(reader, js_get(&node, "item"));
    }
    js_end_walk(reader, size);
}
