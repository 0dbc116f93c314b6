/* Reads the results of List.of(), Set.of() and Map.of(), and the constants of Collections. */
#include "java/contents/walk.h"
#include "model/heap.h"

/* Reads a static field of ImmutableCollections. Unavailable if this release lacks it. */
static struct jitscope_value shared_field(struct js_reader *reader, const char *name)
{
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    struct js_lvalue field = {.value = js_unavailable("there is no such field")};
    js_find_classes(reader->runtime, "java.util.ImmutableCollections", classes, &reader->error);
    if (!classes->len)
        js_refuse(reader, "the JVM has not chosen its order yet");
    else if (js_static_field(reader->runtime, classes->pdata[0], name, &field))
        js_require_settled(reader, field.value.kind != JITSCOPE_UNAVAILABLE);
    return field.value;
}

static size_t floor_mod(int64_t number, int64_t modulus)
{
    return modulus ? (number % modulus + modulus) % modulus : 0;
}

/* Each JVM draws a salt, which decides where an iterator starts and which way it goes. */
struct order {
    size_t start;
    bool goes_up;
};

static struct order order_for(struct js_reader *reader, size_t slots)
{
    struct jitscope_value salt = shared_field(reader, "SALT32L");
    if (salt.kind == JITSCOPE_LONG)
        return (struct order){((uint64_t)salt.as.integer * slots >> 32) % slots,
                              shared_field(reader, "REVERSE").as.integer};
    salt = shared_field(reader, "SALT");
    js_require_settled(reader, salt.kind == JITSCOPE_INT);
    return (struct order){floor_mod(salt.as.integer, (int64_t)slots), salt.as.integer >= 0};
}

static void walk_pair(struct js_reader *reader, struct jitscope_value first,
                      struct jitscope_value second, int64_t size)
{
    js_begin_walk(reader, false, size);
    for (int64_t i = 0; i < size && js_wants_more(reader); i++)
        js_visit(reader, (reader->is_reversed ? size - 1 - i : i) ? second : first);
}

/* A missing second element is null in JDK 11, and later a plain Object that is named EMPTY. */
static void read_one_or_two(struct js_reader *reader, const struct js_object *pair,
                            const struct js_known_class *known)
{
    struct jitscope_value second = js_get(pair, "e1");
    struct js_object object;
    bool has_second = js_follow(reader, second, &object) &&
                      (object.class->super || object.class->element ||
                       !js_is_same_object(second, shared_field(reader, "EMPTY")));
    if (has_second && known->role == JS_SET && reader->limit && !reader->key)
        reader->is_reversed ^= order_for(reader, 2).goes_up;
    walk_pair(reader, js_get(pair, "e0"), second, 1 + has_second);
}

/* SetN and MapN use linear probing. A map's keys and values alternate. */
static void read_probed(struct js_reader *reader, const struct js_object *collection,
                        const struct js_known_class *known)
{
    struct js_object table;
    size_t width = known->role == JS_MAP ? 2 : 1;
    int64_t size = js_get_integer(reader, collection, "size");
    js_begin_walk(reader, width == 2, size);
    if (!size || !js_wants_more(reader) ||
        !js_need_array(reader, collection, known->field, &table) ||
        !js_require_settled(reader, table.count >= width))
        return;
    size_t slots = table.count / width;
    bool probes = js_seeks_key(reader) && reader->key->has_hash;
    struct order order = {.goes_up = true};
    if (probes)
        order.start = floor_mod((int64_t)(int32_t)reader->key->hash - 1, (int64_t)slots);
    else if (!reader->key)
        order = order_for(reader, slots);
    for (size_t i = 1; i <= slots && js_wants_more(reader) && js_take_step(reader); i++) {
        size_t index = (order.start + (order.goes_up ? i : slots - i)) % slots * width;
        struct jitscope_value key = js_object_member(&table, index);
        if (js_is_null(key) && probes)
            return;
        if (!js_is_null(key) && width == 2)
            js_visit_entry(reader, key, js_object_member(&table, index + 1));
        else if (!js_is_null(key))
            js_visit(reader, key);
    }
    js_end_walk(reader, size);
}

void js_read_empty(struct js_reader *reader, const struct js_object *,
                   const struct js_known_class *known)
{
    js_begin_walk(reader, known->role == JS_MAP, 0);
}

/* The row names the element, and the number of copies unless there is one. */
static void read_copies(struct js_reader *reader, const struct js_object *list,
                        const struct js_known_class *known)
{
    int64_t size = known->second_field ? js_get_integer(reader, list, known->second_field) : 1;
    js_begin_walk(reader, false, size);
    for (size_t i = js_skip_ahead(reader); i < (size_t)size && js_wants_more(reader); i++)
        js_visit(reader, js_get(list, known->field));
}

static void read_one_entry(struct js_reader *reader, const struct js_object *map,
                           const struct js_known_class *known)
{
    js_begin_walk(reader, true, 1);
    if (js_wants_more(reader))
        js_visit_entry(reader, js_get(map, known->field), js_get(map, known->second_field));
}

const struct js_known_class js_immutable_classes[] = {
    {"util.ImmutableCollections$List12", read_one_or_two, .role = JS_LIST},
    {"util.ImmutableCollections$Set12", read_one_or_two, .role = JS_SET},
    {"util.ImmutableCollections$ListN", js_read_array, JS_LIST, .field = "elements"},
    {"util.ImmutableCollections$SetN", read_probed, JS_SET, .field = "elements"},
    {"util.ImmutableCollections$MapN", read_probed, JS_MAP, .field = "table"},
    {"util.ImmutableCollections$Map1", read_one_entry, JS_MAP, "k0", .second_field = "v0"},
    {"util.Collections$EmptyList", js_read_empty, .role = JS_LIST},
    {"util.Collections$EmptySet", js_read_empty, .role = JS_SET},
    {"util.Collections$EmptyMap", js_read_empty, .role = JS_MAP},
    {"util.Collections$SingletonList", read_copies, JS_LIST, .field = "element"},
    {"util.Collections$SingletonSet", read_copies, JS_SET, .field = "element"},
    {"util.Collections$SingletonMap", read_one_entry, JS_MAP, "k", .second_field = "v"},
    {"util.Collections$CopiesList", read_copies, JS_LIST, "element", .second_field = "n"},
    {},
};
