/*
 * Makes the strings that exist only in an expression: literals and concatenations. Each takes the
 * form of an eliminated java.lang.String, so it is read and shown like any other string.
 */
#pragma once

#include "java/object.h"

constexpr int JS_MAX_MADE_STRING = 65'535;

/* Returns an empty array of Java's chars. */
static inline GArray *js_new_chars(void)
{
    return g_array_new(false, false, sizeof(uint16_t));
}

/* Returns false, and appends nothing, if UTF8 is not valid. */
bool js_append_chars(GArray *chars, const char *utf8);

struct jitscope_value js_make_string(struct js_arena *arena, const GArray *chars);
bool js_is_made_string(struct jitscope_value value);
/* Whether CLASS belongs to a made string, and so is unknown to the runtime. */
bool js_is_made_class(const struct js_class *class);
