/*
 * Errors are sticky: the first failure stays in *ERROR, and reads that follow it do nothing and
 * return zero. A decoder can therefore read a whole record and check once, before it uses any of
 * it.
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

/* Both return false. Text from a target is safe to pass: the message is made printable. */
bool js_fail(js_error **error, enum jitscope_error_code code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Appends the text of errno. */
bool js_fail_errno(js_error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define js_corrupt(error, ...) js_fail(error, JITSCOPE_ERROR_CORRUPT, __VA_ARGS__)

/* Says what was being done, if *ERROR is set. */
void js_error_prefix(js_error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline void js_error_clear(js_error **error)
{
    jitscope_error_free(*error);
    *error = nullptr;
}
