#include "base/escape.h"

#include "base/append.h"

enum { BLOCK = 16 };

gunichar js_next_character(const char **text)
{
    const guchar *bytes = (const guchar *)*text;
    /* Modified UTF-8 has two forms that GLib rightly refuses: NUL and surrogates. */
    if (bytes[0] == 0xC0 && bytes[1] == 0x80) {
        *text += 2;
        return 0;
    }
    bool is_surrogate = bytes[0] == 0xED && (bytes[1] & 0xE0) == 0xA0 && (bytes[2] & 0xC0) == 0x80;
    gunichar character =
        is_surrogate ? g_utf8_get_char(*text) : g_utf8_get_char_validated(*text, -1);
    if (character > 0x10FFFF) {
        *text += 1;
        return 0xFFFD;
    }
    *text = g_utf8_next_char(*text);
    return character;
}

static bool is_invisible(gunichar character)
{
    switch (g_unichar_type(character)) {
    case G_UNICODE_CONTROL:
    case G_UNICODE_SURROGATE:
    case G_UNICODE_LINE_SEPARATOR:
    case G_UNICODE_PARAGRAPH_SEPARATOR:
        return true;
    case G_UNICODE_FORMAT:
        return character <= 0xFFFF;
    default:
        return false;
    }
}

static void append_escaped(GString *out, const char *text, char quote)
{
    while (*text) {
        const char *start = text;
        while (g_ascii_isprint(*text) && !(quote && (*text == quote || *text == '\\')))
            text++;
        js_append_bytes(out, start, text - start);
        if (!*text)
            break;
        gunichar character = js_next_character(&text);
        if (quote && (character == (gunichar)quote || character == '\\'))
            g_string_append_c(g_string_append_c(out, '\\'), (char)character);
        else if (character == '\n')
            g_string_append(out, "\\n");
        else if (character == '\t')
            g_string_append(out, "\\t");
        else if (character == '\r')
            g_string_append(out, "\\r");
        else if (is_invisible(character))
            g_string_append_printf(out, "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
}

void js_append_printable(GString *out, const char *text)
{
    append_escaped(out, text, '\0');
}

char *js_printable(const char *text)
{
    GString *out = g_string_new(nullptr);
    js_append_printable(out, text);
    return g_string_free(out, false);
}

/* The loop has no early exit, so that the compiler can turn it into one vector comparison. */
static bool is_plain_block(const char *text)
{
    guint8 has_unprintable = 0;
    for (int i = 0; i < BLOCK; i++)
        has_unprintable |= (guint8)(text[i] - ' ') > '~' - ' ';
    return !has_unprintable;
}

void js_make_printable_from(GString *out, gsize start)
{
    gsize first = start;
    while (out->len - start >= BLOCK && is_plain_block(out->str + start))
        start += BLOCK;
    bool is_plain = out->len - first >= BLOCK && out->len - start < BLOCK
                        ? is_plain_block(out->str + out->len - BLOCK)
                        : js_is_plain(out->str + start);
    if (is_plain)
        return;
    g_autofree char *raw = g_strdup(out->str + start);
    js_append_printable(g_string_truncate(out, start), raw);
}

void js_append_quoted(GString *out, const char *text, char quote)
{
    g_string_append_c(out, quote);
    append_escaped(out, text, quote);
    g_string_append_c(out, quote);
}

bool js_is_plain(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return *text == '\0';
}
