/* Reads EnumMap and EnumSet, which go by the ordinals of an enum's constants. */
#include "java/contents/walk.h"

static void read_enum_map(struct js_reader *reader, const struct js_object *map,
                          const struct js_known_class *)
{
    struct js_object keys, values;
    struct jitscope_value null_value = js_get_static(reader, map->class, "NULL");
    int64_t size = js_get_integer(reader, map, "size");
    if (!js_need_array(reader, map, "keyUniverse", &keys) ||
        !js_need_array(reader, map, "vals", &values))
        return;
    js_begin_walk(reader, true, size);
    for (size_t i = 0; i < MIN(keys.count, values.count) && js_wants_more(reader); i++) {
        struct jitscope_value value = js_object_member(&values, i);
        if (!js_is_null(value))
            js_visit_entry(reader, js_object_member(&keys, i), js_unmask(value, null_value));
    }
    js_end_walk(reader, size);
}

/* A RegularEnumSet has one long of bits, and a JumboEnumSet has an array of them and a size. */
static void read_enum_set(struct js_reader *reader, const struct js_object *set,
                          const struct js_known_class *)
{
    struct js_object constants, words = {.count = 1};
    bool is_jumbo = js_object_has(set, "size");
    if (!js_need_array(reader, set, "universe", &constants) ||
        (is_jumbo && !js_need_array(reader, set, "elements", &words)))
        return;
    js_begin_count(reader, false);
    for (size_t i = 0; i < MIN(constants.count, 64 * words.count) && js_wants_more(reader); i++) {
        struct jitscope_value word =
            is_jumbo ? js_object_member(&words, i / 64) : js_get(set, "elements");
        if (js_take_step(reader) && js_require_settled(reader, word.kind == JITSCOPE_LONG) &&
            (uint64_t)word.as.integer >> i % 64 & 1)
            js_visit(reader, js_object_member(&constants, i));
    }
    js_end_count(reader);
}

const struct js_known_class js_enum_classes[] = {
    {"util.EnumMap", read_enum_map, .role = JS_MAP},
    {"util.RegularEnumSet", read_enum_set, .role = JS_SET},
    {"util.JumboEnumSet", read_enum_set, .role = JS_SET},
    {},
};
