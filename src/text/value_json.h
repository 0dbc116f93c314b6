/* Formats Java values and positions as JSON. */
#pragma once

#include "base/json.h"
#include "text/value_text.h"

void js_json_add_position(json_object *result, const struct jitscope_position *position);

/* An unavailable value becomes {"unavailable": reason}. */
json_object *js_json_value(struct js_view *view, struct jitscope_value value);
