#include "java/contents/reader.h"

constexpr size_t MAX_STEPS = 1 << 24;

struct jitscope_value js_get(const struct js_object *object, const char *name)
{
    for (const char *bar; (bar = strchr(name, '|')); name = bar + 1) {
        char first[32];
        g_strlcpy(first, name, MIN(sizeof first, (size_t)(bar - name) + 1));
        size_t index = js_field_index(object->class, first);
        if (index != SIZE_MAX)
            return js_object_member(object, index);
    }
    return js_object_field(object, name);
}

int64_t js_get_integer(struct js_reader *reader, const struct js_object *object, const char *name)
{
    if (reader->error)
        return 0;
    struct jitscope_value value = js_get(object, name);
    if (value.kind >= JITSCOPE_BOOLEAN && value.kind <= JITSCOPE_LONG)
        return value.as.integer;
    js_corrupt(&reader->error, "its %s cannot be read", name);
    return 0;
}

bool js_take_step(struct js_reader *reader)
{
    if (++reader->steps > MAX_STEPS)
        js_corrupt(&reader->error, "it is too long, or does not end");
    return !reader->error;
}

bool js_require_settled(struct js_reader *reader, bool holds)
{
    if (!holds)
        js_fail(&reader->error, JITSCOPE_ERROR_UNREADABLE, "it is being changed, or is damaged");
    return !reader->error;
}

bool js_follow(struct js_reader *reader, struct jitscope_value value, struct js_object *object)
{
    return js_take_step(reader) && !js_is_null(value) &&
           js_object_open(reader->runtime, value, object, &reader->error);
}

bool js_follow_chain(struct js_reader *reader, struct js_chain *chain, struct jitscope_value next,
                     struct js_object *node)
{
    if (!js_follow(reader, next, node) ||
        !js_require_settled(reader, !node->address || node->address != chain->mark))
        return false;
    chain->length++;
    if (!(chain->length & (chain->length - 1)))
        chain->mark = node->address;
    return true;
}

bool js_follow_field(struct js_reader *reader, const struct js_object *holder, const char *name,
                     struct js_object *object)
{
    return !reader->error && js_follow(reader, js_get(holder, name), object);
}

bool js_need_field(struct js_reader *reader, const struct js_object *holder, const char *name,
                   struct js_object *object)
{
    bool is_open = js_follow_field(reader, holder, name, object);
    js_require_settled(reader, is_open);
    return is_open;
}

bool js_follow_array(struct js_reader *reader, const struct js_object *holder, const char *name,
                     struct js_object *array)
{
    return js_follow_field(reader, holder, name, array) &&
           js_require_settled(reader, array->class->element);
}

bool js_need_array(struct js_reader *reader, const struct js_object *holder, const char *name,
                   struct js_object *array)
{
    return js_need_field(reader, holder, name, array) &&
           js_require_settled(reader, array->class->element);
}

struct jitscope_value js_get_static(struct js_reader *reader, const struct js_class *class,
                                    const char *name)
{
    struct js_lvalue field = {.value = js_unavailable("there is no such field")};
    js_static_field(reader->runtime, class, name, &field);
    if (field.value.kind == JITSCOPE_UNAVAILABLE)
        js_corrupt(&reader->error, "%s cannot be read: %s", name, field.value.as.reason);
    return field.value;
}

bool js_append_string_field(struct js_reader *reader, const struct js_object *holder,
                            const char *name, GString *out)
{
    constexpr size_t MAX_LENGTH = 1 << 20;
    struct js_object string;
    size_t length = 0;
    if (js_follow_field(reader, holder, name, &string) &&
        js_object_string(&string, MAX_LENGTH, out, &length, &reader->error))
        return length <= MAX_LENGTH || js_refuse(reader, "its %s is too long", name);
    return false;
}

bool js_is_same_object(struct jitscope_value a, struct jitscope_value b)
{
    if (a.kind == JITSCOPE_ELIMINATED && b.kind == JITSCOPE_ELIMINATED)
        return a.as.eliminated->object == b.as.eliminated->object &&
               a.as.eliminated->frame == b.as.eliminated->frame;
    return a.kind == JITSCOPE_REFERENCE && b.kind == a.kind && a.as.address == b.as.address;
}

struct jitscope_value js_value_of(const struct js_object *object)
{
    if (object->eliminated)
        return (struct jitscope_value){JITSCOPE_ELIMINATED, .as.eliminated = object->eliminated};
    return js_reference(object->address);
}
