#include "watch/messages.h"

#include "base/escape.h"

G_GNUC_PRINTF(3, 0)
static void say(struct js_messages *messages, bool is_gap, const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    char *text = js_printable(raw);
    if (!messages->delivered)
        messages->delivered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    if (g_hash_table_add(messages->delivered, text))
        messages->deliver(messages->context, is_gap, text);
}

void js_say(struct js_messages *messages, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(messages, false, format, arguments);
    va_end(arguments);
}

void js_say_gap(struct js_messages *messages, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(messages, true, format, arguments);
    va_end(arguments);
}

void js_messages_clear(struct js_messages *messages)
{
    g_clear_pointer(&messages->delivered, g_hash_table_unref);
}
