/* Passes on what the user must be told about a watch, each message only once. */
#pragma once

#include "base/error.h"

struct js_messages {
    /* TEXT is printable. IS_GAP says that hits may be missed. */
    void (*deliver)(void *context, bool is_gap, const char *text);
    void *context;
    GHashTable *delivered; /* nullptr until the first message */
};

void js_say(struct js_messages *messages, const char *format, ...) G_GNUC_PRINTF(2, 3);
void js_say_gap(struct js_messages *messages, const char *format, ...) G_GNUC_PRINTF(2, 3);
void js_messages_clear(struct js_messages *messages);
