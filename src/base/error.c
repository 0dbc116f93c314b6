#include "base/error.h"

#include <errno.h>

#include "base/escape.h"

G_GNUC_PRINTF(1, 0) static char *format_printable(const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    return js_printable(raw);
}

static js_error *create(enum jitscope_error_code code, char *message)
{
    js_error *error = g_new(js_error, 1);
    error->code = code;
    error->message = message;
    return error;
}

bool js_fail(js_error **error, enum jitscope_error_code code, const char *format, ...)
{
    if (*error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    *error = create(code, format_printable(format, arguments));
    va_end(arguments);
    return false;
}

bool js_fail_errno(js_error **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *action = format_printable(format, arguments);
    va_end(arguments);

    enum jitscope_error_code code = JITSCOPE_ERROR_SYSTEM;
    if (number == ENOENT || number == ESRCH)
        code = JITSCOPE_ERROR_NOT_FOUND;
    else if (number == EACCES || number == EPERM)
        code = JITSCOPE_ERROR_PERMISSION;
    return js_fail(error, code, "%s: %s", action, g_strerror(number));
}

void js_error_prefix(js_error **error, const char *format, ...)
{
    if (!*error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *prefix = format_printable(format, arguments);
    va_end(arguments);
    g_autofree char *cause = (*error)->message;
    (*error)->message = g_strconcat(prefix, ": ", cause, nullptr);
}

enum jitscope_error_code jitscope_error_code(const jitscope_error *error)
{
    return error->code;
}

const char *jitscope_error_message(const jitscope_error *error)
{
    return error->message;
}

void jitscope_error_free(jitscope_error *error)
{
    if (!error)
        return;
    g_free(error->message);
    g_free(error);
}
