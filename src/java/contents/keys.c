#include "java/contents/keys.h"

#include <math.h>

#include "base/escape.h"

constexpr size_t MAX_KEY_LENGTH = 1 << 20;

#define SIGN_OF_DIFFERENCE(a, b) (((a) > (b)) - ((a) < (b)))

static GArray *to_utf16(const char *text)
{
    GArray *units = g_array_new(true, false, sizeof(uint16_t));
    while (*text) {
        gunichar character = js_next_character(&text);
        uint16_t pair[2] = {character};
        if (character > 0xFFFF) {
            pair[0] = 0xD800 + ((character - 0x10000) >> 10);
            pair[1] = 0xDC00 + (character & 0x3FF);
        }
        g_array_append_vals(units, pair, character > 0xFFFF ? 2 : 1);
    }
    return units;
}

/* Gives the bits that a box's equals() and hashCode() use, in which all NaNs are one. */
static uint64_t bits_of(struct jitscope_value value)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } view = {};
    if (value.kind == JITSCOPE_FLOAT)
        view.single = isnan(value.as.real) ? NAN : (float)value.as.real;
    else if (value.kind == JITSCOPE_DOUBLE)
        view.real = isnan(value.as.real) ? NAN : value.as.real;
    else
        view.bits = value.as.integer;
    return view.bits;
}

static void set_primitive(struct js_comparand *key, struct jitscope_value value)
{
    uint64_t bits = bits_of(value);
    bool is_wide = value.kind == JITSCOPE_LONG || value.kind == JITSCOPE_DOUBLE;
    key->primitive = value;
    key->has_hash = true;
    if (value.kind == JITSCOPE_BOOLEAN)
        key->hash = bits ? 1231 : 1237;
    else
        key->hash = is_wide ? bits ^ bits >> 32 : bits;
}

static void set_text(const struct js_reader *reader, struct js_comparand *key, const char *text)
{
    g_autoptr(GArray) units = to_utf16(text);
    key->length = units->len;
    key->units = js_arena_copy(&reader->runtime->epoch->arena, units->data,
                               (key->length + 1) * sizeof(uint16_t));
    key->has_hash = true;
    for (size_t i = 0; i < key->length; i++)
        key->hash = 31 * key->hash + key->units[i];
}

/* Unavailable unless OBJECT is a box. */
static struct jitscope_value unbox(struct js_reader *reader, const struct js_object *object)
{
    if (!js_is_read_by(reader->runtime, object->class, js_read_box))
        return js_unavailable("it is not a box");
    struct jitscope_value value = js_object_field(object, "value");
    js_require_settled(reader, value.kind != JITSCOPE_UNAVAILABLE);
    return value;
}

static bool is_enum(const struct js_object *object)
{
    return js_class_extends(object->class, "java.lang.Enum");
}

static void set_object(struct js_reader *reader, struct js_comparand *key,
                       const struct js_object *object)
{
    static const char *const equals[] = {"equals", nullptr};
    struct jitscope_value primitive = unbox(reader, object);
    const char *method;
    if (js_object_is_string(object)) {
        g_autoptr(GString) text = g_string_new(nullptr);
        size_t length = 0;
        js_object_string(object, MAX_KEY_LENGTH, text, &length, &reader->error);
        if (length > MAX_KEY_LENGTH)
            js_refuse(reader, "the key is too long");
        set_text(reader, key, text->str);
    } else if (primitive.kind != JITSCOPE_UNAVAILABLE) {
        set_primitive(key, primitive);
    } else if (!reader->key && !is_enum(object) &&
               js_find_override(reader->runtime, object->class, "java.lang.Object", equals, &method,
                                &reader->error)) {
        reader->doubt = "the key's class has its own equals()";
    }
}

struct js_comparand *js_make_key(struct js_reader *reader, struct js_contents_key given)
{
    struct js_comparand *key = js_arena_new(&reader->runtime->epoch->arena, struct js_comparand, 1);
    struct js_object object;
    if (given.text) {
        set_text(reader, key, given.text);
    } else if (given.value.kind >= JITSCOPE_BOOLEAN && given.value.kind <= JITSCOPE_DOUBLE) {
        set_primitive(key, given.value);
    } else {
        key->object = given.value;
        key->has_hash = js_is_null(given.value);
        if (js_follow(reader, given.value, &object))
            set_object(reader, key, &object);
    }
    return key;
}

static int compare_text(struct js_reader *reader, const struct js_comparand *key,
                        const struct js_object *string)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    size_t length = 0;
    js_object_string(string, key->length, text, &length, &reader->error);
    g_autoptr(GArray) units = to_utf16(text->str);
    for (size_t i = 0; i < MIN(units->len, key->length); i++) {
        if (key->units[i] != g_array_index(units, uint16_t, i))
            return SIGN_OF_DIFFERENCE(key->units[i], g_array_index(units, uint16_t, i));
    }
    return SIGN_OF_DIFFERENCE(key->length, length);
}

bool js_key_matches(struct js_reader *reader, struct jitscope_value other)
{
    const struct js_comparand *key = reader->key;
    struct js_object object;
    if (js_is_same_object(key->object, other))
        return true;
    if (!js_follow(reader, other, &object) || reader->is_by_identity)
        return false;
    if (key->units)
        return js_object_is_string(&object) && compare_text(reader, key, &object) == 0;
    struct jitscope_value primitive = unbox(reader, &object);
    return primitive.kind != JITSCOPE_UNAVAILABLE && primitive.kind == key->primitive.kind &&
           bits_of(primitive) == bits_of(key->primitive);
}

bool js_key_has_order(struct js_reader *reader, const struct js_comparand *key)
{
    struct js_object object;
    return key->units || key->primitive.kind != JITSCOPE_UNAVAILABLE ||
           (js_follow(reader, key->object, &object) && is_enum(&object));
}

/* As in Double.compare(), -0.0 is less than 0.0, and NaN is the greatest. */
static int compare_primitives(struct jitscope_value a, struct jitscope_value b)
{
    if (a.kind <= JITSCOPE_LONG)
        return SIGN_OF_DIFFERENCE(a.as.integer, b.as.integer);
    if (isnan(a.as.real) || isnan(b.as.real))
        return !isnan(b.as.real) - !isnan(a.as.real);
    if (a.as.real == b.as.real)
        return !signbit(a.as.real) - !signbit(b.as.real);
    return SIGN_OF_DIFFERENCE(a.as.real, b.as.real);
}

int js_key_compare(struct js_reader *reader, const struct js_comparand *key,
                   struct jitscope_value other)
{
    struct js_object object, constant;
    if (!js_require_settled(reader, !js_is_null(other)) || !js_follow(reader, other, &object))
        return 0;
    if (key->units && js_object_is_string(&object))
        return compare_text(reader, key, &object);
    struct jitscope_value primitive = unbox(reader, &object);
    if (primitive.kind != JITSCOPE_UNAVAILABLE && primitive.kind == key->primitive.kind)
        return compare_primitives(key->primitive, primitive);
    const struct js_class *class = js_enum_class(&object);
    if (class && key->object.kind && js_follow(reader, key->object, &constant) &&
        js_enum_class(&constant) == class) {
        int64_t ordinal = js_get_integer(reader, &constant, "ordinal");
        int64_t other_ordinal = js_get_integer(reader, &object, "ordinal");
        return SIGN_OF_DIFFERENCE(ordinal, other_ordinal);
    }
    js_refuse(reader, "the key cannot be compared with the keys that are there");
    return 0;
}
