#include "text/value_json.h"

#include <math.h>

#include "base/escape.h"
#include "java/names.h"

/* json-c would pass on C1 controls and Java's two forms of invalid UTF-8 as they are. */
json_object *js_json_text(const char *text)
{
    if (!text)
        return NULL;
    json_object *string = json_object_new_string(text);
    if (!js_is_plain(text)) {
        GString *literal = g_string_new(NULL);
        js_append_quoted(literal, text, '"');
        json_object_set_serializer(string, json_object_userdata_to_json_string,
                                   g_string_free(literal, FALSE), json_object_free_userdata);
    }
    return string;
}

json_object *js_json_address(uint64_t address)
{
    char text[24];
    g_snprintf(text, sizeof text, "0x%" PRIx64, address);
    return json_object_new_string(text);
}

void js_json_add(json_object *object, const char *key, json_object *value)
{
    json_object_object_add_ex(object, key, value,
                              JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_ADD_CONSTANT_KEY);
}

static json_object *unavailable(const char *reason)
{
    json_object *result = json_object_new_object();
    js_json_add(result, "unavailable", js_json_text(reason));
    return result;
}

static json_object *heading(const struct js_object *object)
{
    json_object *result = json_object_new_object();
    js_json_add(result, "class", js_json_text(object->class->name));
    if (object->eliminated)
        js_json_add(result, "eliminated", json_object_new_boolean(true));
    else
        js_json_add(result, "address", js_json_address(object->address));
    return result;
}

/* Part of a string must not pass for all of it, so one that is too long becomes an object. */
static json_object *string_value(const struct js_view *view, const struct js_object *string)
{
    g_autoptr(js_error) error = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    size_t length;
    if (!js_object_string(string, view->characters, text, &length, &error))
        return unavailable(error->message);
    if (length <= view->characters)
        return js_json_text(text->str);
    json_object *result = heading(string);
    js_json_add(result, "length", json_object_new_uint64(length));
    js_json_add(result, "prefix", js_json_text(text->str));
    return result;
}

static bool is_hidden(const struct js_class *class, size_t index)
{
    for (size_t later = index + 1; later < class->field_count; later++) {
        if (strcmp(class->fields[later].name, class->fields[index].name) == 0)
            return true;
    }
    return false;
}

/* A field that a subclass hides is super.NAME. */
static void add_field(json_object *fields, const struct js_class *class, size_t index,
                      json_object *value)
{
    g_autoptr(GString) key = g_string_new(is_hidden(class, index) ? "super." : "");
    js_append_printable(key, class->fields[index].name);
    while (json_object_object_get_ex(fields, key->str, NULL))
        g_string_prepend(key, "super.");
    json_object_object_add(fields, key->str, value);
}

static void add_members(json_object *result, struct js_view *view, const struct js_object *object)
{
    bool is_array = object->class->element;
    json_object *members = is_array ? json_object_new_array() : json_object_new_object();
    size_t index = 0;
    for (; js_view_take_member(view, object, index); index++) {
        json_object *member = js_json_value(view, js_object_member(object, index));
        if (is_array)
            json_object_array_add(members, member);
        else
            add_field(members, object->class, index, member);
    }
    js_json_add(result, is_array ? "elements" : "fields", members);
    if (index < object->count)
        js_json_add(result, "truncated", json_object_new_boolean(true));
}

static json_object *object_value(struct js_view *view, struct jitscope_value value)
{
    g_autoptr(js_error) error = NULL;
    struct js_object object;
    if (!js_object_open(view->runtime, value, &object, &error))
        return unavailable(error->message);
    if (js_object_is_string(&object))
        return string_value(view, &object);
    json_object *result = heading(&object);
    if (object.class->element)
        js_json_add(result, "length", json_object_new_uint64(object.count));
    if (js_view_enter(view, &object)) {
        add_members(result, view, &object);
        js_view_leave(view, &object);
    }
    return result;
}

static json_object *real_value(struct jitscope_value value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    js_append_real(text, value);
    return isfinite(value.as.real) ? json_object_new_double_s(value.as.real, text->str)
                                   : json_object_new_string(text->str);
}

static json_object *char_value(uint16_t unit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    js_append_utf16(text, &unit, 1);
    return js_json_text(text->str);
}

json_object *js_json_value(struct js_view *view, struct jitscope_value value)
{
    switch (value.kind) {
    case JITSCOPE_BOOLEAN:
        return json_object_new_boolean(value.as.integer != 0);
    case JITSCOPE_CHAR:
        return char_value((uint16_t)value.as.integer);
    case JITSCOPE_BYTE:
    case JITSCOPE_SHORT:
    case JITSCOPE_INT:
    case JITSCOPE_LONG:
        return json_object_new_int64(value.as.integer);
    case JITSCOPE_FLOAT:
    case JITSCOPE_DOUBLE:
        return real_value(value);
    default:
        return value.kind == JITSCOPE_REFERENCE && !value.as.address ? NULL
                                                                     : object_value(view, value);
    }
}
