#include "java/expression/strings.h"

static const struct js_field element = {.descriptor = "C", .type = "char"};
static const struct js_field text = {.name = "value", .descriptor = "[C", .type = "char[]"};
static const struct js_class array_class = {"char[]", .element = &element, .element_size = 2};
static const struct js_class string_class = {"java.lang.String", .fields = &text, .field_count = 1};

bool js_append_chars(GArray *chars, const char *utf8)
{
    long count = 0;
    g_autofree gunichar2 *units = g_utf8_to_utf16(utf8, -1, nullptr, &count, nullptr);
    g_array_append_vals(chars, units, count);
    return units;
}

struct jitscope_value js_make_string(struct js_arena *arena, const GArray *chars)
{
    struct made {
        struct jitscope_eliminated handle;
        struct js_eliminated string, array;
        struct js_location array_location;
    } *made = js_arena_new(arena, struct made, 1);
    *made = (struct made){
        {.object = &made->string},
        {&string_class, &made->array_location, 1},
        {&array_class, js_arena_new(arena, struct js_location, chars->len), chars->len},
        {JS_ELIMINATED, .object = &made->array}};
    for (guint i = 0; i < chars->len; i++)
        made->array.members[i] = (struct js_location){JS_CONSTANT, .is_copy = true,
                                                      .bits = g_array_index(chars, uint16_t, i)};
    return (struct jitscope_value){JITSCOPE_ELIMINATED, .as.eliminated = &made->handle};
}

bool js_is_made_string(struct jitscope_value value)
{
    return value.kind == JITSCOPE_ELIMINATED && value.as.eliminated->object->class == &string_class;
}

bool js_is_made_class(const struct js_class *class)
{
    return class == &string_class || class == &array_class;
}
