/* Builds JSON with json-c. All JSON goes through here, so that a target's text is escaped. */
#pragma once

#include <glib.h>
#include <json-c/json.h>
#include <stdint.h>

/* Returns a JSON string that is safe to print whatever TEXT holds, or null for nullptr. */
json_object *js_json_text(const char *text);
json_object *js_json_address(uint64_t address);

/* KEY must be a literal that OBJECT does not have yet. */
void js_json_add(json_object *object, const char *key, json_object *value);
/* These two add nothing for nullptr or false. */
void js_json_add_text(json_object *object, const char *key, const char *text);
void js_json_add_if_true(json_object *object, const char *key, bool is_true);

/* Appends VALUE, and releases it. */
void js_append_json(GString *out, json_object *value);
/* Does the same without OBJECT's braces, so that the caller can stream further members. */
void js_append_json_members(GString *out, json_object *object);
