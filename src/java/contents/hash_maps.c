/* Reads the maps that are hash tables. */
#include "java/contents/walk.h"

static bool has_hash(const struct js_reader *reader)
{
    return js_seeks_key(reader) && reader->key->has_hash;
}

static size_t spread(const struct js_reader *reader, const struct js_object *table)
{
    return (reader->key->hash ^ reader->key->hash >> 16) & (table->count - 1);
}

/* Opens the table. Returns false if there is none yet. */
static bool open_table(struct js_reader *reader, const struct js_object *map,
                       struct js_object *table)
{
    return js_follow_array(reader, map, "table", table) && js_require_settled(reader, table->count);
}

static void walk_chain(struct js_reader *reader, struct jitscope_value next)
{
    struct js_chain chain = {};
    for (struct js_object node;
         js_wants_more(reader) && js_follow_chain(reader, &chain, next, &node);
         next = js_get(&node, "next"))
        js_visit_node(reader, &node);
}

/* Checks that the bins of TABLE have SIZE nodes in all. */
static void recount(struct js_reader *reader, const struct js_object *table, int64_t size)
{
    int64_t count = 0;
    struct js_object node;
    for (size_t i = 0; i < table->count && !reader->error; i++) {
        struct js_chain chain = {};
        for (struct jitscope_value next = js_object_member(table, i);
             count <= size && js_follow_chain(reader, &chain, next, &node);
             next = js_get(&node, "next"))
            count++;
    }
    js_require_settled(reader, count == size);
}

/*
 * HashMap.resize() installs an empty table, and then fills its two halves in step. So the bins up
 * to INDEX in each half are complete if a later one has a node.
 */
static void require_filled(struct js_reader *reader, const struct js_object *table, size_t index,
                           int64_t size)
{
    size_t half = table->count / 2;
    for (size_t i = index + 1; i < half && js_take_step(reader); i++) {
        if (!js_is_null(js_object_member(table, i)) ||
            !js_is_null(js_object_member(table, i + half)))
            return;
    }
    recount(reader, table, size);
}

/* A tree bin's nodes form a chain too. Its first node has a `prev` while the root moves there. */
static void walk_bin(struct js_reader *reader, const struct js_object *table, size_t index)
{
    struct js_object node;
    struct jitscope_value first = js_object_member(table, index);
    if (!js_follow(reader, first, &node))
        return;
    js_require_settled(reader, !js_address_of(js_get(&node, "prev")));
    walk_chain(reader, first);
}

static void read_hash_map(struct js_reader *reader, const struct js_object *map,
                          const struct js_known_class *)
{
    struct js_object table;
    int64_t size = js_get_integer(reader, map, "size");
    js_begin_walk(reader, true, size);
    if (!js_wants_more(reader) || !open_table(reader, map, &table)) {
        js_end_walk(reader, size);
    } else if (has_hash(reader)) {
        size_t index = spread(reader, &table);
        walk_bin(reader, &table, index);
        if (!reader->seen)
            require_filled(reader, &table, index & (table.count / 2 - 1), size);
        js_require_settled(reader, reader->seen <= (size_t)size);
    } else {
        size_t index = 0;
        while (index < table.count && js_wants_more(reader))
            walk_bin(reader, &table, index++);
        js_end_walk(reader, size);
        if (reader->seen < (size_t)size && !reader->is_found)
            require_filled(reader, &table, index - 1, size);
    }
}

static void read_linked_hash_map(struct js_reader *reader, const struct js_object *map,
                                 const struct js_known_class *known)
{
    static const struct js_links links = {"size", {"head", "tail"}, {"after", "before"}};
    if (has_hash(reader))
        read_hash_map(reader, map, known);
    else
        js_walk_links(reader, map, &links, true);
}

/* Since JDK 9, a Properties keeps its entries in another map. */
static void read_hashtable(struct js_reader *reader, const struct js_object *map,
                           const struct js_known_class *known)
{
    if (js_object_has(map, "map")) {
        js_read_view(reader, map, known);
        return;
    }
    struct js_object table;
    int64_t size = js_get_integer(reader, map, "count");
    js_begin_walk(reader, true, size);
    if (!js_wants_more(reader) || !js_require_settled(reader, open_table(reader, map, &table)))
        return;
    /* Hashtable.rehash() installs an empty table, and doubles a threshold that the size has met. */
    if (llabs(size - js_get_integer(reader, map, "threshold") / 2) <= 1)
        recount(reader, &table, size);
    if (has_hash(reader)) {
        walk_chain(reader, js_object_member(&table, (reader->key->hash & INT32_MAX) % table.count));
        js_require_settled(reader, reader->seen <= (size_t)size);
        return;
    }
    for (size_t i = table.count; i-- > 0 && js_wants_more(reader);)
        walk_chain(reader, js_object_member(&table, i));
    js_end_walk(reader, size);
}

static void walk_weak_chain(struct js_reader *reader, struct jitscope_value next,
                            struct jitscope_value null_key)
{
    struct js_chain chain = {};
    for (struct js_object node;
         js_wants_more(reader) && js_follow_chain(reader, &chain, next, &node);
         next = js_get(&node, "next")) {
        struct jitscope_value key = js_get(&node, "referent");
        if (!js_is_null(key))
            js_visit_entry(reader, js_unmask(key, null_key), js_get(&node, "value"));
    }
}

/* The size includes entries whose keys have been collected, so the others are counted. */
static void read_weak_hash_map(struct js_reader *reader, const struct js_object *map,
                               const struct js_known_class *)
{
    struct js_object table;
    struct jitscope_value null_key = js_get_static(reader, map->class, "NULL_KEY");
    int64_t size = js_get_integer(reader, map, "size");
    js_begin_count(reader, true);
    if (!js_require_settled(reader, open_table(reader, map, &table)))
        return;
    /* A resize empties the table first, and raises the threshold last. */
    if (size >= js_get_integer(reader, map, "threshold"))
        recount(reader, &table, size);
    if (has_hash(reader) && !js_is_null(reader->key->object)) {
        uint32_t hash = reader->key->hash;
        hash ^= hash >> 20 ^ hash >> 12;
        hash ^= hash >> 7 ^ hash >> 4;
        walk_weak_chain(reader, js_object_member(&table, hash & (table.count - 1)), null_key);
        return;
    }
    for (size_t i = table.count; i-- > 0 && js_wants_more(reader);)
        walk_weak_chain(reader, js_object_member(&table, i), null_key);
    js_end_count(reader);
}

/* Keys and values alternate in the table. */
static void read_identity_map(struct js_reader *reader, const struct js_object *map,
                              const struct js_known_class *)
{
    struct js_object table;
    struct jitscope_value null_key = js_get_static(reader, map->class, "NULL_KEY");
    int64_t size = js_get_integer(reader, map, "size");
    reader->is_by_identity = true;
    if (reader->key)
        reader->doubt = reader->key->object.kind == JITSCOPE_UNAVAILABLE
                            ? "it compares by identity, and the key is not an object"
                            : nullptr;
    js_begin_walk(reader, true, size);
    if (!js_wants_more(reader) || !js_require_settled(reader, open_table(reader, map, &table)))
        return;
    /* A resize empties the table from its start, so a full table is counted to its end. */
    if (3 * (size_t)(size + 1) > table.count)
        reader->stop = size + 1;
    for (size_t i = 0; i + 1 < table.count && js_wants_more(reader) && js_take_step(reader);
         i += 2) {
        struct jitscope_value key = js_object_member(&table, i);
        if (!js_is_null(key))
            js_visit_entry(reader, js_unmask(key, null_key), js_object_member(&table, i + 1));
    }
    js_end_walk(reader, size);
}

/*
 * Besides a chain of nodes, a ConcurrentHashMap's bin may be a TreeBin, a ReservationNode with no
 * entries, or a ForwardingNode whose entries a resize has split between two bins of the next table.
 */
static void walk_concurrent_bin(struct js_reader *reader, const struct js_object *table,
                                size_t index)
{
    struct js_object bin, larger;
    struct jitscope_value first = js_object_member(table, index);
    if (!js_follow(reader, first, &bin) || g_str_has_suffix(bin.class->name, "$ReservationNode"))
        return;
    if (!js_object_has(&bin, "nextTable")) {
        walk_chain(reader, js_object_has(&bin, "first") ? js_get(&bin, "first") : first);
    } else if (js_need_array(reader, &bin, "nextTable", &larger) &&
               js_require_settled(reader, larger.count == 2 * table->count)) {
        walk_concurrent_bin(reader, &larger, index);
        walk_concurrent_bin(reader, &larger, index + table->count);
    }
}

static void read_concurrent_hash_map(struct js_reader *reader, const struct js_object *map,
                                     const struct js_known_class *)
{
    struct js_object table;
    int64_t size = js_sum_cells(reader, map, 'J').as.integer;
    js_begin_estimate(reader, size);
    bool has_table = js_wants_more(reader) && open_table(reader, map, &table);
    if (has_table && has_hash(reader)) {
        walk_concurrent_bin(reader, &table, spread(reader, &table));
        return;
    }
    for (size_t i = 0; has_table && i < table.count && js_wants_more(reader); i++)
        walk_concurrent_bin(reader, &table, i);
    js_end_walk(reader, size);
}

const struct js_known_class js_hash_classes[] = {
    {"util.HashMap", read_hash_map, .role = JS_MAP},
    {"util.LinkedHashMap", read_linked_hash_map, .role = JS_MAP},
    {"util.Hashtable", read_hashtable, JS_MAP, .field = "map"},
    {"util.Properties", read_hashtable, JS_MAP, .field = "map"},
    {"util.WeakHashMap", read_weak_hash_map, .role = JS_MAP},
    {"util.IdentityHashMap", read_identity_map, .role = JS_MAP},
    {"util.concurrent.ConcurrentHashMap", read_concurrent_hash_map, .role = JS_MAP},
    {},
};
