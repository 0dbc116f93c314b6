#include "java/object.h"

#include "java/names.h"

bool js_object_open(struct js_runtime *runtime, struct jitscope_value value,
                    struct js_object *object, js_error **error)
{
    *object = (struct js_object){.runtime = runtime};
    if (value.kind == JITSCOPE_ELIMINATED) {
        object->eliminated = value.as.eliminated;
        object->class = object->eliminated->object->class;
        object->count = object->eliminated->object->count;
        return true;
    }
    object->address = js_address_of(value);
    if (!object->address) {
        js_fail(error, JITSCOPE_ERROR_UNREADABLE, "%s",
                value.kind == JITSCOPE_UNAVAILABLE ? value.as.reason : "it is not an object");
        return false;
    }
    object->class = runtime->ops->class_of(runtime, object->address, error);
    if (!object->class)
        return false;
    object->count = object->class->element
                        ? runtime->ops->array_length(runtime, object->address, error)
                        : object->class->field_count;
    return !*error;
}

struct jitscope_value js_object_member(const struct js_object *object, size_t index)
{
    const struct js_field *field = js_class_member(object->class, index);
    if (object->eliminated)
        return js_evaluate(object->runtime, object->eliminated->frame,
                           &object->eliminated->object->members[index], field->descriptor);
    uint64_t offset = field->offset + (uint64_t)index * object->class->element_size;
    return js_load(object->runtime, object->address + offset, field->descriptor);
}

struct jitscope_value js_object_field(const struct js_object *object, const char *name)
{
    for (size_t i = object->class->field_count; i-- > 0;) {
        if (strcmp(object->class->fields[i].name, name) == 0)
            return js_object_member(object, i);
    }
    return (struct jitscope_value){JITSCOPE_UNAVAILABLE, .as.reason = "there is no such field"};
}

struct jitscope_value js_field_of(struct js_runtime *runtime, struct jitscope_value value,
                                  const char *name)
{
    g_autoptr(js_error) error = NULL;
    struct js_object object;
    if (js_object_open(runtime, value, &object, &error))
        return js_object_field(&object, name);
    return (struct jitscope_value){JITSCOPE_UNAVAILABLE,
                                   .as.reason = js_arena_string(&runtime->arena, error->message)};
}

bool js_class_extends(const struct js_class *class, const char *name)
{
    while (class && strcmp(class->name, name) != 0)
        class = class->super;
    return class;
}

bool js_object_is_string(const struct js_object *object)
{
    return strcmp(object->class->name, "java.lang.String") == 0;
}

static uint16_t read_element(const struct js_object *array, size_t index, js_error **error)
{
    struct jitscope_value element = js_object_member(array, index);
    if (element.kind == JITSCOPE_UNAVAILABLE)
        js_fail(error, JITSCOPE_ERROR_UNREADABLE, "%s", element.as.reason);
    return element.kind == JITSCOPE_BYTE ? (uint8_t)element.as.integer
                                         : (uint16_t)element.as.integer;
}

/* The text is a char[] in JDK 8, and later a byte[] of Latin-1 or UTF-16 as `coder` says. */
bool js_object_string(const struct js_object *string, size_t limit, GString *out, size_t *length,
                      js_error **error)
{
    struct js_object array;
    if (!js_object_open(string->runtime, js_object_field(string, "value"), &array, error))
        return false;
    bool has_bytes = strcmp(array.class->name, "byte[]") == 0;
    struct jitscope_value coder = js_object_field(string, "coder");
    if (has_bytes ? coder.kind != JITSCOPE_BYTE : strcmp(array.class->name, "char[]") != 0)
        return js_corrupt(error, "the string's text is damaged");
    size_t width = has_bytes && coder.as.integer ? 2 : 1;
    *length = array.count / width;

    g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(uint16_t));
    for (size_t i = 0; i < MIN(*length, limit) && !*error; i++) {
        uint16_t unit = read_element(&array, i * width, error);
        if (width == 2)
            unit |= read_element(&array, i * width + 1, error) << 8;
        g_array_append_val(units, unit);
    }
    if (!*error)
        js_append_utf16(out, (const uint16_t *)units->data, units->len);
    return !*error;
}
