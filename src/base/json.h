/* All JSON is built with json-c through these functions, which keep a target's text harmless. */
#pragma once

#include <glib.h>
#include <json-c/json.h>
#include <stdint.h>

/* A JSON string, or null for nullptr, that is safe to print whatever TEXT holds. */
json_object *js_json_text(const char *text);
json_object *js_json_address(uint64_t address);

/* KEY must be a literal that OBJECT does not have yet. */
void js_json_add(json_object *object, const char *key, json_object *value);
/* These two add nothing for nullptr or false. */
void js_json_add_text(json_object *object, const char *key, const char *text);
void js_json_add_if_true(json_object *object, const char *key, bool is_true);

/* Appends VALUE, and releases it. */
void js_append_json(GString *out, json_object *value);
/* The same without OBJECT's braces, for a caller that streams further members after these. */
void js_append_json_members(GString *out, json_object *object);
