/* Escapes text from a target, so that it cannot control a terminal or break a line-based file. */
#pragma once

#include <glib.h>

/* Appends TEXT with control and invisible characters as Java escapes. */
void js_append_printable(GString *out, const char *text);
char *js_printable(const char *text);

/* Escapes, in place, the text that OUT holds from offset START on. */
void js_make_printable_from(GString *out, gsize start);

/* Appends TEXT as a literal between two QUOTEs. With '"' it is valid in both Java and JSON. */
void js_append_quoted(GString *out, const char *text, char quote);

/* Whether TEXT is printable ASCII. */
bool js_is_plain(const char *text);

/*
 * Decodes one character or surrogate of Java's modified UTF-8, and moves *TEXT past it. An invalid
 * byte gives U+FFFD.
 */
gunichar js_next_character(const char **text);
