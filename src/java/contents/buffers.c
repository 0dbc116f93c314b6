/* Reads the bytes of a ByteBuffer, from its position to its limit. */
#include "java/contents/walk.h"

/* The memory of a direct buffer is gone once its arena is closed or its cleaner has run. */
static bool is_freed(struct js_runtime *runtime, struct jitscope_value buffer)
{
    struct jitscope_value segment = js_field_of(runtime, buffer, "segment");
    struct jitscope_value scope = js_field_of(runtime, segment, "scope");
    struct jitscope_value state = js_field_of(runtime, scope, "state");
    struct jitscope_value owner = js_field_of(runtime, buffer, "att");
    struct jitscope_value cleaner =
        js_field_of(runtime, js_address_of(owner) ? owner : buffer, "cleaner");
    /* A cleaner that has run is linked to itself, or in newer releases has left its node. */
    return js_is_null(js_field_of(runtime, cleaner, "node")) ||
           (state.kind == JITSCOPE_INT && state.as.integer < 0) ||
           (js_address_of(cleaner) &&
            js_is_same_object(js_field_of(runtime, cleaner, "next"), cleaner));
}

static void read_byte_buffer(struct js_reader *reader, const struct js_object *buffer,
                             const struct js_known_class *)
{
    struct js_object array;
    int64_t position = js_get_integer(reader, buffer, "position");
    int64_t size = js_get_integer(reader, buffer, "limit") - position;
    int64_t capacity = js_get_integer(reader, buffer, "capacity");
    js_require_settled(reader, position >= 0 && position + size <= capacity);
    g_string_printf(reader->contents->text, "position %" PRId64 " of %" PRId64, position, capacity);
    if (js_follow_array(reader, buffer, "hb", &array)) {
        int64_t start = js_get_integer(reader, buffer, "offset") + position;
        js_require_settled(reader, (size_t)(start + size) <= array.count);
        js_walk_array(reader, &array, start, size);
        return;
    }
    if (is_freed(reader->runtime, js_value_of(buffer)))
        js_refuse(reader, "its memory has been freed");
    uint64_t start = (uint64_t)js_get_integer(reader, buffer, "address") + position;
    js_begin_walk(reader, false, size);
    for (size_t i = js_skip_ahead(reader); i < (size_t)size && js_wants_more(reader); i++)
        js_visit(reader, js_load(reader->runtime, start + i, "B"));
}

const struct js_known_class js_buffer_classes[] = {
    {"nio.ByteBuffer", read_byte_buffer, JS_BUFFER, .covers_subclasses = true},
    {},
};
