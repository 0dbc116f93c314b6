#pragma once

#include <json-c/json.h>

#include "text/value_text.h"

/* A JSON string, or null for NULL, that is safe to print whatever TEXT holds. */
json_object *js_json_text(const char *text);
json_object *js_json_address(uint64_t address);

/* KEY must be a literal that OBJECT does not have yet. */
void js_json_add(json_object *object, const char *key, json_object *value);

/* An unavailable value becomes {"unavailable": reason}. */
json_object *js_json_value(struct js_view *view, struct jitscope_value value);
