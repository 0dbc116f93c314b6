/* Appends to a GString quickly, for the loops that write large reports. */
#pragma once

#include <glib.h>
#include <string.h>

/* Does the job of g_string_append_len(), which is not inlined before GLib 2.76. */
static inline void js_append_bytes(GString *out, const char *bytes, size_t size)
{
    if (out->allocated_len - out->len <= size) {
        g_string_append_len(out, bytes, (gssize)size);
        return;
    }
    memcpy(out->str + out->len, bytes, size);
    out->str[out->len += size] = '\0';
}

static inline void js_append_text(GString *out, const GString *text)
{
    js_append_bytes(out, text->str, text->len);
}
