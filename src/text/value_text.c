#include "text/value_text.h"

#include <float.h>
#include <math.h>

#include "base/escape.h"
#include "java/names.h"

bool js_view_enter(struct js_view *view, const struct js_object *object)
{
    if (!view->members_left || (!object->eliminated && !view->depth))
        return false;
    if (!object->eliminated) {
        view->depth--;
        return true;
    }
    for (size_t i = 0; i < view->eliminated_depth; i++) {
        if (view->open_eliminated[i] == object->eliminated->object)
            return false;
    }
    if (view->eliminated_depth == G_N_ELEMENTS(view->open_eliminated))
        return false;
    view->open_eliminated[view->eliminated_depth++] = object->eliminated->object;
    return true;
}

void js_view_leave(struct js_view *view, const struct js_object *object)
{
    if (object->eliminated)
        view->eliminated_depth--;
    else
        view->depth++;
}

bool js_view_take_member(struct js_view *view, const struct js_object *object, size_t index)
{
    if (index >= object->count || !view->members_left ||
        (object->class->element && index >= view->elements))
        return false;
    view->members_left--;
    return true;
}

void js_append_decimal(GString *out, int64_t number)
{
    char digits[24];
    g_string_append_len(out, digits, g_snprintf(digits, sizeof digits, "%" PRId64, number));
}

void js_append_real(GString *out, struct jitscope_value value)
{
    double real = value.as.real;
    if (!isfinite(real)) {
        const char *infinity = real < 0 ? "-Infinity" : "Infinity";
        g_string_append(out, isnan(real) ? "NaN" : infinity);
        return;
    }
    bool is_float = value.kind == JITSCOPE_FLOAT;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        char format[8];
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        double back = g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, real), NULL);
        if (is_float ? (float)back == (float)real : back == real)
            break;
    }
    g_string_append(out, text);
    if (!strpbrk(text, ".e"))
        g_string_append(out, ".0");
}

static void append_problem(GString *out, const char *reason)
{
    g_string_append_c(out, '<');
    js_append_printable(out, reason);
    g_string_append_c(out, '>');
}

static void append_string(GString *out, const struct js_view *view, const struct js_object *string)
{
    g_autoptr(js_error) error = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    size_t length;
    if (!js_object_string(string, view->characters, text, &length, &error)) {
        append_problem(out, error->message);
        return;
    }
    js_append_quoted(out, text->str, '"');
    if (length > view->characters)
        g_string_append(out, "...");
}

static void append_members(GString *out, struct js_view *view, const struct js_object *object)
{
    size_t index = 0;
    g_string_append(out, " {");
    for (; js_view_take_member(view, object, index); index++) {
        if (index)
            g_string_append(out, ", ");
        if (!object->class->element) {
            js_append_printable(out, js_class_member(object->class, index)->name);
            g_string_append(out, " = ");
        }
        js_append_value(out, view, js_object_member(object, index));
    }
    g_string_append(out, index < object->count ? "...}" : "}");
}

/* An array's length goes in its first brackets, as in `new int[3][]`. */
static void append_heading(GString *out, const struct js_object *object)
{
    size_t start = out->len;
    js_append_printable(out, object->class->name);
    const char *brackets = object->class->element ? strstr(out->str + start, "[]") : NULL;
    if (brackets) {
        g_autofree char *length = g_strdup_printf("%zu", object->count);
        g_string_insert(out, brackets + 1 - out->str, length);
    }
    if (object->address)
        g_string_append_printf(out, "@0x%" PRIx64, object->address);
}

static void append_object(GString *out, struct js_view *view, struct jitscope_value value)
{
    g_autoptr(js_error) error = NULL;
    struct js_object object;
    if (!js_object_open(view->runtime, value, &object, &error)) {
        append_problem(out, error->message);
        return;
    }
    if (js_object_is_string(&object)) {
        append_string(out, view, &object);
        return;
    }
    append_heading(out, &object);
    if (js_view_enter(view, &object)) {
        append_members(out, view, &object);
        js_view_leave(view, &object);
    } else if (object.eliminated) {
        g_string_append(out, " {...}");
    }
}

static void append_char(GString *out, uint16_t unit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    js_append_utf16(text, &unit, 1);
    js_append_quoted(out, text->str, '\'');
}

void js_append_value(GString *out, struct js_view *view, struct jitscope_value value)
{
    if (value.kind == JITSCOPE_BOOLEAN)
        g_string_append(out, value.as.integer ? "true" : "false");
    else if (value.kind == JITSCOPE_CHAR)
        append_char(out, (uint16_t)value.as.integer);
    else if (value.kind == JITSCOPE_FLOAT || value.kind == JITSCOPE_DOUBLE)
        js_append_real(out, value);
    else if (value.kind >= JITSCOPE_BYTE && value.kind <= JITSCOPE_LONG)
        js_append_decimal(out, value.as.integer);
    else if (value.kind == JITSCOPE_REFERENCE && !value.as.address)
        g_string_append(out, "null");
    else
        append_object(out, view, value);
}
