#include "java/object.h"

#include "java/names.h"
#include "model/heap.h"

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
    object->class = js_class_of(runtime, object->address, error);
    if (!object->class)
        return false;
    object->count = object->class->element ? js_array_length(runtime, object->address, error)
                                           : object->class->field_count;
    return !*error;
}

uint64_t js_member_address(const struct js_object *object, size_t index)
{
    return object->address + js_class_member(object->class, index)->offset +
           (uint64_t)index * object->class->element_size;
}

struct jitscope_value js_object_member(const struct js_object *object, size_t index)
{
    const struct js_field *field = js_class_member(object->class, index);
    if (object->eliminated)
        return js_location_read(object->runtime, object->eliminated->frame,
                                &object->eliminated->object->members[index], field->descriptor);
    if (field->is_flat)
        return js_unavailable(JS_FLAT_VALUE);
    return js_load(object->runtime, js_member_address(object, index), field->descriptor);
}

size_t js_field_index(const struct js_class *class, const char *name)
{
    for (size_t i = class->field_count; i-- > 0;) {
        if (*class->fields[i].name == *name && strcmp(class->fields[i].name, name) == 0)
            return i;
    }
    return SIZE_MAX;
}

bool js_object_has(const struct js_object *object, const char *name)
{
    return js_field_index(object->class, name) != SIZE_MAX;
}

struct jitscope_value js_object_field(const struct js_object *object, const char *name)
{
    size_t index = js_field_index(object->class, name);
    return index == SIZE_MAX ? js_unavailable("there is no such field")
                             : js_object_member(object, index);
}

struct jitscope_value js_field_of(struct js_runtime *runtime, struct jitscope_value value,
                                  const char *name)
{
    g_autoptr(js_error) error = nullptr;
    struct js_object object;
    if (js_object_open(runtime, value, &object, &error))
        return js_object_field(&object, name);
    return js_failed_value(runtime, error);
}

/* Moves *CLASS up to the class that declares the field. */
static const struct js_field *find_static_field(const struct js_class **class, const char *name)
{
    for (; *class; *class = (*class)->super) {
        for (size_t i = 0; i < (*class)->static_count; i++) {
            if (strcmp((*class)->statics[i].name, name) == 0)
                return &(*class)->statics[i];
        }
    }
    return nullptr;
}

bool js_static_field(struct js_runtime *runtime, const struct js_class *class, const char *name,
                     struct js_lvalue *result)
{
    const struct js_field *field = find_static_field(&class, name);
    if (!field)
        return false;
    g_autoptr(js_error) error = nullptr;
    uint64_t address = js_statics_of(runtime, class, &error) + field->offset;
    *result = error ? (struct js_lvalue){.value = js_failed_value(runtime, error)}
                    : (struct js_lvalue){js_load(runtime, address, field->descriptor),
                                         .address = address};
    return true;
}

static const struct js_class *find_ancestor(const struct js_class *class, const char *name)
{
    while (class && strcmp(class->name, name) != 0)
        class = class->super;
    return class;
}

bool js_class_extends(const struct js_class *class, const char *name)
{
    return find_ancestor(class, name);
}

bool js_object_as(struct js_object *object, const char *name)
{
    const struct js_class *class = find_ancestor(object->class, name);
    if (class) {
        object->class = class;
        object->count = class->field_count;
    }
    return class;
}

size_t js_object_index_at(const struct js_object *object, uint64_t address)
{
    const struct js_class *class = object->class;
    if (class->element)
        return MIN((address - js_member_address(object, 0)) / class->element_size, object->count);
    size_t index = 0;
    while (index < object->count &&
           address - js_member_address(object, index) >=
               js_value_size(object->runtime, class->fields[index].descriptor, JS_FIELD_REFERENCE))
        index++;
    return index;
}

bool js_object_containing(struct js_runtime *runtime, uint64_t address, struct js_object *object)
{
    constexpr int MAX_DISTANCE = 32 * 1024;
    for (uint64_t start = address & ~(uint64_t)(JS_WORD - 1);
         start >= runtime->heap_start && start < runtime->heap_end &&
         address - start < MAX_DISTANCE;
         start -= JS_WORD) {
        g_autoptr(js_error) error = nullptr;
        if (js_object_open(runtime, js_reference(start), object, &error))
            return address < (object->class->element ? js_member_address(object, object->count)
                                                     : start + object->class->instance_size);
    }
    return false;
}

uint32_t js_array_base(struct js_runtime *runtime, size_t element_size, js_error **error)
{
    static const char *const array_classes[] = {"byte[]", "short[]", "int[]", "long[]"};
    size_t index = __builtin_ctzg(element_size | JS_WORD);
    if (runtime->array_bases[index])
        return runtime->array_bases[index];
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    js_find_classes(runtime, array_classes[index], classes, error);
    const struct js_class *class = classes->len ? classes->pdata[0] : nullptr;
    if (class && class->element)
        return runtime->array_bases[index] = class->element->offset;
    js_corrupt(error, "the classes of primitive arrays are missing");
    return 0;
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

/* String.value is a char[] in JDK 8, and later a byte[] of Latin-1 or UTF-16 as `coder` says. */
bool js_object_chars(const struct js_object *string, size_t first, size_t limit, GArray *chars,
                     size_t *length, js_error **error)
{
    struct js_object array;
    if (!js_object_open(string->runtime, js_object_field(string, "value"), &array, error))
        return false;
    bool has_bytes = strcmp(array.class->name, "byte[]") == 0;
    struct jitscope_value coder = js_object_field(string, "coder");
    if (has_bytes ? coder.kind != JITSCOPE_BYTE : strcmp(array.class->name, "char[]") != 0)
        return js_corrupt(error, "the string's text is damaged");
    size_t width = has_bytes && coder.as.integer ? 2 : 1;
    struct jitscope_value used = js_object_field(string, "count"); /* only a builder has this */
    *length =
        MIN(array.count / width, used.kind == JITSCOPE_INT ? (size_t)used.as.integer : SIZE_MAX);

    for (size_t i = first; i < *length && i - first < limit && !*error; i++) {
        uint16_t unit = read_element(&array, i * width, error);
        if (width == 2)
            unit |= read_element(&array, i * width + 1, error) << 8;
        g_array_append_val(chars, unit);
    }
    return !*error;
}

bool js_object_string(const struct js_object *string, size_t limit, GString *out, size_t *length,
                      js_error **error)
{
    g_autoptr(GArray) chars = g_array_new(false, false, sizeof(uint16_t));
    if (js_object_chars(string, 0, limit, chars, length, error))
        js_append_utf16(out, (const uint16_t *)chars->data, chars->len);
    return !*error;
}

const char *js_string_of(struct js_runtime *runtime, struct jitscope_value value, size_t limit,
                         const char *cut_mark)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GString) text = g_string_new(nullptr);
    struct js_object string;
    size_t length = 0;
    if (!js_object_open(runtime, value, &string, &error) || !js_object_is_string(&string) ||
        !js_object_string(&string, limit, text, &length, &error))
        return nullptr;
    return js_arena_string(&runtime->epoch->arena,
                           g_string_append(text, length > limit ? cut_mark : "")->str);
}
