/*
 * Reports errors. They are sticky: the first failure stays in *ERROR, and later reads do nothing
 * and return zero. A decoder can therefore read a whole record and check once, before it uses any
 * of the values.
 */
#pragma once

#include <glib.h>
#include <inttypes.h>

#include "jitscope.h"

typedef struct jitscope_error {
    enum jitscope_error_code code;
    char *message;
} js_error;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_error, jitscope_error_free)

/*
 * Sets *ERROR unless it is set already, and returns false. The message is made printable, so text
 * from a target is safe to pass.
 */
bool js_fail(js_error **error, enum jitscope_error_code code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Does the same, but chooses the code by errno and appends errno's text to the message. */
bool js_fail_errno(js_error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define js_corrupt(error, ...) js_fail(error, JITSCOPE_ERROR_CORRUPT, __VA_ARGS__)

/* If *ERROR is set, prefixes its message with what was being done. */
void js_error_prefix(js_error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline void js_error_clear(js_error **error)
{
    jitscope_error_free(*error);
    *error = nullptr;
}
