#include "base/json.h"

#include <inttypes.h>

#include "base/escape.h"

/*
 * json-c does not escape C1 controls, or modified UTF-8's NUL and surrogates, so text that is not
 * plain ASCII is serialized here.
 */
json_object *js_json_text(const char *text)
{
    if (!text)
        return nullptr;
    json_object *string = json_object_new_string(text);
    if (!js_is_plain(text)) {
        GString *literal = g_string_new(nullptr);
        js_append_quoted(literal, text, '"');
        json_object_set_serializer(string, json_object_userdata_to_json_string,
                                   g_string_free(literal, false), json_object_free_userdata);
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

void js_json_add_text(json_object *object, const char *key, const char *text)
{
    if (text)
        js_json_add(object, key, js_json_text(text));
}

void js_json_add_if_true(json_object *object, const char *key, bool is_true)
{
    if (is_true)
        js_json_add(object, key, json_object_new_boolean(true));
}

/* Leaves out TRIM bytes at each end. */
static void append_serialized(GString *out, json_object *object, size_t trim)
{
    size_t length;
    const char *text = json_object_to_json_string_length(
        object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &length);
    g_string_append_len(out, text + trim, (gssize)(length - 2 * trim));
    json_object_put(object);
}

void js_append_json(GString *out, json_object *value)
{
    append_serialized(out, value, 0);
}

void js_append_json_members(GString *out, json_object *object)
{
    append_serialized(out, object, strlen("{"));
}
