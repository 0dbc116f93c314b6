/* Reads TreeMap and ConcurrentSkipListMap, and their ranges. */
#include "java/contents/walk.h"

constexpr int MAX_TREE_DEPTH = 128;

static bool is_bounded(const struct js_reader *reader)
{
    return reader->low.key || reader->high.key;
}

static int order_of(struct js_reader *reader, const struct js_object *map)
{
    struct js_object comparator;
    if (!js_follow_field(reader, map, "comparator", &comparator) ||
        strcmp(comparator.class->name, "java.util.Comparators$NaturalOrderComparator") == 0)
        return 1;
    return strcmp(comparator.class->name, "java.util.Collections$ReverseComparator") == 0 ? -1 : 0;
}

/* Returns whether a lookup can go by the order of the keys. */
static bool learn_order(struct js_reader *reader, const struct js_object *map)
{
    static const char unknown[] = "its order depends on a comparison that only Java can run";
    reader->order = order_of(reader, map);
    const struct js_comparand *bound = reader->low.key ? reader->low.key : reader->high.key;
    if (bound && (!reader->order || !js_key_has_order(reader, bound)))
        js_refuse(reader, "%s", unknown);
    if (!js_seeks_key(reader))
        return false;
    bool has_order = reader->order && js_key_has_order(reader, reader->key);
    if (!has_order)
        reader->doubt = unknown;
    return has_order;
}

static bool is_beyond(struct js_reader *reader, struct js_bound bound, int side,
                      struct jitscope_value key)
{
    if (!bound.key)
        return false;
    int sign = -reader->order * js_key_compare(reader, bound.key, key);
    return sign == side || (!sign && !bound.is_inclusive);
}

/* Returns -1 if KEY comes before all that the walk wants, 1 if it comes after, and else 0. */
static int place_of(struct js_reader *reader, struct jitscope_value key, bool seeks)
{
    if (is_beyond(reader, reader->low, -1, key))
        return -1;
    if (is_beyond(reader, reader->high, 1, key))
        return 1;
    return seeks ? -reader->order * js_key_compare(reader, reader->key, key) : 0;
}

/* A rotation that is half done leaves a node with the wrong parent. */
static void walk_subtree(struct js_reader *reader, struct jitscope_value root,
                         struct jitscope_value parent, int depth, bool seeks)
{
    static const char *const children[] = {"left", "right"};
    struct js_object node;
    if (!js_wants_more(reader) || !js_follow(reader, root, &node) ||
        !js_require_settled(reader, depth < MAX_TREE_DEPTH &&
                                        js_is_same_object(js_get(&node, "parent"), parent)))
        return;
    bool back = reader->is_reversed;
    int place = place_of(reader, js_get(&node, "key"), seeks) * (back ? -1 : 1);
    if (place >= 0)
        walk_subtree(reader, js_get(&node, children[back]), root, depth + 1, seeks);
    if (!place && js_wants_more(reader))
        js_visit_node(reader, &node);
    if (place <= 0)
        walk_subtree(reader, js_get(&node, children[!back]), root, depth + 1, seeks);
}

/* A rotation also detaches a subtree for a moment, which only the number of nodes shows. */
static void recount_tree(struct js_reader *reader, const struct js_object *map, int64_t size)
{
    struct js_reader counter = {reader->runtime, reader->contents, .stop = size + 1};
    walk_subtree(&counter, js_get(map, "root"), js_reference(0), 0, false);
    js_require_settled(reader, !counter.error && counter.seen == (size_t)size);
    jitscope_error_free(counter.error);
}

static void read_tree_map(struct js_reader *reader, const struct js_object *map,
                          const struct js_known_class *)
{
    int64_t size = js_get_integer(reader, map, "size");
    bool seeks = learn_order(reader, map);
    if (is_bounded(reader) || seeks)
        js_begin_count(reader, true);
    else
        js_begin_walk(reader, true, size);
    walk_subtree(reader, js_get(map, "root"), js_reference(0), 0, seeks);
    js_end_walk(reader, size);
    if (reader->is_counting && !reader->is_found && !reader->error && size <= JS_MAX_COUNTED)
        recount_tree(reader, map, size);
}

/* The first node and the markers have no key, and a deleted node has no value. */
static bool is_live(const struct js_object *node)
{
    return !js_is_null(js_get(node, "key")) && !js_is_null(js_get(node, "val|value"));
}

/* Goes down the index to a node that comes before all that the walk wants. */
static bool find_start(struct js_reader *reader, const struct js_object *map, bool seeks,
                       struct js_object *node)
{
    struct js_object index, next;
    if (!js_follow_field(reader, map, "head", &index))
        return false;
    for (;;) {
        bool goes_right = js_follow_field(reader, &index, "right", &next) &&
                          js_follow_field(reader, &next, "node", node) && is_live(node) &&
                          place_of(reader, js_get(node, "key"), seeks) < 0;
        if (!goes_right && !js_follow_field(reader, &index, "down", &next))
            return js_need_field(reader, &index, "node", node);
        index = next;
    }
}

/* The nodes have no links backwards, so a reversed walk collects them first. */
static void read_skip_list(struct js_reader *reader, const struct js_object *map,
                           const struct js_known_class *)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(struct js_object));
    struct js_object node, adder;
    bool seeks = learn_order(reader, map);
    bool collects = reader->is_reversed && !reader->key;
    int64_t size = 0;
    if (!is_bounded(reader) && !collects && js_object_has(map, "adder") &&
        js_follow_field(reader, map, "adder", &adder))
        size = js_sum_cells(reader, &adder, 'J').as.integer;
    js_begin_estimate(reader, size);
    struct js_chain chain = {};
    for (bool more = find_start(reader, map, seeks, &node);
         more && js_wants_more(reader) && nodes->len < reader->stop;
         more = js_follow_chain(reader, &chain, js_get(&node, "next"), &node)) {
        int place = is_live(&node) ? place_of(reader, js_get(&node, "key"), seeks) : -1;
        if (place > 0)
            break;
        if (!place && collects)
            g_array_append_val(nodes, node);
        else if (!place)
            js_visit_node(reader, &node);
    }
    for (size_t i = nodes->len; i-- > 0;)
        js_visit_node(reader, &g_array_index(nodes, struct js_object, i));
    js_end_walk(reader, size);
}

/* A TreeMap's range has a flag for a missing bound. A skip list's has null. */
static struct js_bound read_bound(struct js_reader *reader, const struct js_object *range,
                                  const char *name, const char *inclusive, const char *missing)
{
    struct jitscope_value key = js_get(range, name);
    if (js_object_has(range, missing) ? js_get_integer(reader, range, missing) : js_is_null(key))
        return (struct js_bound){};
    return (struct js_bound){js_make_key(reader, (struct js_contents_key){.value = key}),
                             js_get_integer(reader, range, inclusive)};
}

static void read_range(struct js_reader *reader, const struct js_object *range,
                       const struct js_known_class *known)
{
    reader->low = read_bound(reader, range, "lo", "loInclusive", "fromStart");
    reader->high = read_bound(reader, range, "hi", "hiInclusive", "toEnd");
    js_read_view(reader, range, known);
}

const struct js_known_class js_sorted_classes[] = {
    {"util.TreeMap", read_tree_map, .role = JS_MAP},
    {"util.TreeMap$AscendingSubMap", read_range, JS_MAP, .field = "m"},
    {"util.TreeMap$DescendingSubMap", read_range, JS_MAP, "m", .is_reversed = true},
    {"util.concurrent.ConcurrentSkipListMap", read_skip_list, .role = JS_MAP},
    {"util.concurrent.ConcurrentSkipListMap$SubMap", read_range, JS_MAP, "m",
     .second_field = "isDescending"},
    {},
};
