#include "text/value_json.h"

#include <math.h>

#include "base/escape.h"
#include "java/names.h"

static json_object *unavailable(const char *reason)
{
    json_object *result = json_object_new_object();
    js_json_add(result, "unavailable", js_json_text(reason));
    return result;
}

static json_object *object_heading(const struct js_object *object)
{
    json_object *result = json_object_new_object();
    js_json_add(result, "class", js_json_text(object->class->name));
    if (object->eliminated)
        js_json_add(result, "eliminated", json_object_new_boolean(true));
    else
        js_json_add(result, "address", js_json_address(object->address));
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

/* A field that a subclass hides gets the key super.NAME. */
static void add_field(json_object *fields, const struct js_class *class, size_t index,
                      json_object *value)
{
    g_autoptr(GString) key = g_string_new(is_hidden(class, index) ? "super." : "");
    js_append_printable(key, class->fields[index].name);
    while (json_object_object_get_ex(fields, key->str, nullptr))
        g_string_prepend(key, "super.");
    json_object_object_add(fields, key->str, value);
}

static json_object *item_value(struct js_view *view, const struct js_contents *contents,
                               size_t index)
{
    if (contents->kind != JS_MAPPING)
        return js_json_value(view, js_contents_item(contents, index));
    json_object *entry = json_object_new_object();
    js_json_add(entry, "key", js_json_value(view, js_contents_item(contents, 2 * index)));
    js_json_add(entry, "value", js_json_value(view, js_contents_item(contents, 2 * index + 1)));
    return entry;
}

/* These three return whether every member was added. */
static bool add_items(json_object *result, struct js_view *view, const struct js_contents *contents)
{
    size_t index = 0;
    json_object *items = json_object_new_array();
    for (; index < js_contents_count(contents) && js_view_take_member(view); index++)
        json_object_array_add(items, item_value(view, contents, index));
    js_json_add(result, contents->kind == JS_MAPPING ? "entries" : "elements", items);
    return index == contents->length;
}

static bool add_fields(json_object *result, struct js_view *view, const struct js_object *object)
{
    size_t index = 0;
    json_object *fields = json_object_new_object();
    for (; index < object->count && js_view_take_member(view); index++)
        add_field(fields, object->class, index,
                  js_json_value(view, js_object_member(object, index)));
    js_json_add(result, "fields", fields);
    return index == object->count;
}

static bool add_members(json_object *result, struct js_view *view, const struct js_object *object,
                        const struct js_contents *contents)
{
    if (!js_contents_has_length(contents))
        return add_fields(result, view, object);
    bool is_whole = add_items(result, view, contents);
    /* An atomic array is neither an array nor a collection, so it has fields as any object does. */
    if (contents->role == JS_ARRAY && !object->class->element)
        is_whole &= add_fields(result, view, object);
    return is_whole;
}

static void add_trace(json_object *result, struct js_view *view, const struct js_object *throwable)
{
    g_autoptr(GArray) trace = g_array_new(false, false, sizeof(struct js_trace_element));
    bool is_cut;
    const char *problem = js_view_read_trace(view, throwable, trace, &is_cut);
    if (problem) {
        js_json_add_text(result, "trace_unavailable", problem);
        return;
    }
    json_object *frames = json_object_new_array();
    for (size_t i = 0; i < trace->len; i++) {
        const struct js_trace_element *element = &g_array_index(trace, struct js_trace_element, i);
        json_object *frame = json_object_new_object();
        js_json_add_position(frame, &element->position);
        js_json_add_if_true(frame, "native_method", element->is_native);
        json_object_array_add(frames, frame);
    }
    js_json_add(result, "trace", frames);
    js_json_add_if_true(result, "trace_truncated", is_cut);
}

/* Adds the keys that say what an object means. They come before its fields. */
static void add_meaning(json_object *result, struct js_view *view, const struct js_object *object,
                        const struct js_contents *contents)
{
    js_json_add_text(result, "contents_unavailable", contents->problem);
    if (contents->kind == JS_BOX) {
        js_json_add(result, "value", item_value(view, contents, 0));
    } else if (contents->kind == JS_FORMATTED) {
        bool is_cut = js_view_cut_text(view, contents->text);
        js_json_add_text(result, is_cut ? "prefix" : "text", contents->text->str);
    } else if (contents->kind == JS_HOLDER && !contents->items->len) {
        js_json_add_if_true(result, "empty", true);
    } else if (contents->kind == JS_HOLDER && js_view_enter_holder(view, object)) {
        js_view_take_member(view);
        js_json_add(result, "value", item_value(view, contents, 0));
        js_view_leave_holder(view);
    } else if (contents->kind == JS_PROPERTIES && js_view_enter(view, object)) {
        for (size_t i = 0; i < contents->items->len; i++) {
            js_view_take_member(view);
            js_json_add(result, contents->names[i], item_value(view, contents, i));
        }
        if (contents->is_throwable)
            add_trace(result, view, object);
        js_view_leave(view, object);
    }
}

static json_object *object_value(struct js_view *view, struct jitscope_value value)
{
    g_autoptr(js_error) error = nullptr;
    struct js_object object;
    if (!js_object_open(view->runtime, value, &object, &error))
        return unavailable(error->message);
    g_auto(js_contents) contents = {};
    js_view_read(view, &object, &contents);
    /* A prefix must not pass for the whole string, so a string that is too long stays an object. */
    bool is_whole_text = contents.kind == JS_TEXT && contents.length <= view->characters;
    if (is_whole_text && js_object_is_string(&object))
        return js_json_text(contents.text->str);

    json_object *result = object_heading(&object);
    if (contents.kind == JS_TEXT || js_contents_has_length(&contents))
        js_json_add(result, "length", json_object_new_uint64(contents.length));
    if (contents.kind == JS_TEXT || contents.kind == JS_NAMED) {
        js_json_add(result, is_whole_text || contents.kind == JS_NAMED ? "text" : "prefix",
                    js_json_text(contents.text->str));
        return result;
    }
    add_meaning(result, view, &object, &contents);
    if (js_view_enter(view, &object)) {
        if (!add_members(result, view, &object, &contents))
            js_json_add(result, "truncated", json_object_new_boolean(true));
        js_view_leave(view, &object);
    }
    return result;
}

static json_object *real_value(struct jitscope_value value)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    js_append_real(text, value);
    return isfinite(value.as.real) ? json_object_new_double_s(value.as.real, text->str)
                                   : json_object_new_string(text->str);
}

static json_object *char_value(uint16_t unit)
{
    g_autoptr(GString) text = g_string_new(nullptr);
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
        return value.kind == JITSCOPE_REFERENCE && !value.as.address ? nullptr
                                                                     : object_value(view, value);
    }
}

void js_json_add_position(json_object *result, const struct jitscope_position *position)
{
    js_json_add_text(result, "class", position->class_name);
    js_json_add_text(result, "method", position->method);
    js_json_add_text(result, "descriptor", position->descriptor);
    js_json_add_text(result, "file", position->file);
    js_json_add_if_true(result, "guest", position->guest);
    js_json_add_if_true(result, "guess", position->guess);
    if (position->line)
        js_json_add(result, "line", json_object_new_int(position->line));
    if (position->bci >= 0)
        js_json_add(result, "bci", json_object_new_int(position->bci));
}
