#pragma once

#include <json-c/json.h>

#include "text/value_text.h"

enum { JS_JSON_FORMAT = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE };

/* A JSON string, or null for nullptr, that is safe to print whatever TEXT holds. */
json_object *js_json_text(const char *text);
json_object *js_json_address(uint64_t address);

/* KEY must be a literal that OBJECT does not have yet. */
void js_json_add(json_object *object, const char *key, json_object *value);

/* Appends OBJECT, and releases it. */
void js_append_json(GString *out, json_object *object);
/* Both add nothing for nullptr or false. */
void js_json_add_text(json_object *object, const char *key, const char *text);
void js_json_add_if_true(json_object *object, const char *key, bool is_true);
void js_json_add_position(json_object *result, const struct jitscope_position *position);

/* An unavailable value becomes {"unavailable": reason}. */
json_object *js_json_value(struct js_view *view, struct jitscope_value value);
