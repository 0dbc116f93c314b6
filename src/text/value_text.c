#include "text/value_text.h"

#include <float.h>
#include <math.h>

#include "base/escape.h"
#include "java/names.h"

bool js_view_enter(struct js_view *view, const struct js_object *object)
{
    uint64_t identity =
        object->eliminated ? (uintptr_t)object->eliminated->object : object->address;
    if (!view->members_left || view->open_count == JS_MAX_VIEW_DEPTH || object->class->is_opaque ||
        (!object->eliminated && !view->depth))
        return false;
    for (size_t i = 0; i < view->open_count; i++) {
        if (view->open[i] == identity)
            return false;
    }
    view->open[view->open_count++] = identity;
    view->depth -= !object->eliminated;
    return true;
}

void js_view_leave(struct js_view *view, const struct js_object *object)
{
    view->open_count--;
    view->depth += !object->eliminated;
}

bool js_view_take_member(struct js_view *view)
{
    if (!view->members_left)
        return false;
    view->members_left--;
    return true;
}

void js_view_read(const struct js_view *view, const struct js_object *object,
                  struct js_contents *contents)
{
    size_t elements =
        view->depth || object->eliminated ? MIN(view->elements, view->members_left) : 0;
    bool is_text = js_object_is_string(object) ||
                   js_class_extends(object->class, "java.lang.AbstractStringBuilder");
    js_contents_read(object, is_text ? view->characters : elements, contents);
}

static void append_decimal(GString *out, int64_t number)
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
        double back = g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, real), nullptr);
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

static void append_name(GString *out, const char *name)
{
    js_append_printable(out, name);
    g_string_append(out, " = ");
}

static void append_member(GString *out, struct js_view *view, const struct js_object *object,
                          const struct js_contents *contents, size_t index)
{
    if (contents->kind == JS_JUST_FIELDS) {
        append_name(out, object->class->fields[index].name);
        js_append_value(out, view, js_object_member(object, index));
        return;
    }
    if (contents->kind == JS_MAPPING) {
        js_append_value(g_string_append_c(out, '['), view, js_contents_item(contents, 2 * index));
        g_string_append(out, "] = ");
        index = 2 * index + 1;
    } else if (contents->kind == JS_PROPERTIES) {
        append_name(out, contents->names[index]);
    }
    js_append_value(out, view, js_contents_item(contents, index));
}

static void append_members(GString *out, struct js_view *view, const struct js_object *object,
                           const struct js_contents *contents)
{
    size_t count = contents->kind == JS_JUST_FIELDS ? object->count : js_contents_count(contents);
    size_t index = 0;
    g_string_append(out, " {");
    for (; index < count && js_view_take_member(view); index++)
        append_member(index ? g_string_append(out, ", ") : out, view, object, contents, index);
    bool is_cut = index < count || (js_contents_has_length(contents) && count < contents->length);
    g_string_append(out, is_cut ? "...}" : "}");
}

/* The length goes in an array's first brackets, as in `new int[3][]`, and after any other name. */
static void append_heading(GString *out, const struct js_object *object,
                           const struct js_contents *contents)
{
    size_t start = out->len;
    js_append_printable(out, object->class->name);
    if (js_contents_has_length(contents)) {
        const char *brackets = object->class->element ? strstr(out->str + start, "[]") : nullptr;
        g_autofree char *length = g_strdup_printf(brackets ? "%zu" : "[%zu]", contents->length);
        g_string_insert(out, brackets ? brackets + 1 - out->str : -1, length);
    }
    if (object->address)
        g_string_append_printf(out, "@0x%" PRIx64, object->address);
    if (contents->kind == JS_SEQUENCE && contents->text->len)
        g_string_append_printf(out, " (%s)", contents->text->str);
}

static void append_object(GString *out, struct js_view *view, struct jitscope_value value)
{
    g_autoptr(js_error) error = nullptr;
    struct js_object object;
    if (!js_object_open(view->runtime, value, &object, &error)) {
        append_problem(out, error->message);
        return;
    }
    g_auto(js_contents) contents = {};
    js_view_read(view, &object, &contents);
    if (contents.kind == JS_BOX) {
        js_append_value(out, view, js_contents_item(&contents, 0));
        return;
    }
    if (contents.kind == JS_NAMED) {
        js_append_printable(out, contents.text->str);
        return;
    }
    if (contents.kind != JS_TEXT || !js_object_is_string(&object))
        append_heading(out, &object, &contents);
    if (contents.kind == JS_TEXT) {
        js_append_quoted(js_object_is_string(&object) ? out : g_string_append_c(out, ' '),
                         contents.text->str, '"');
        g_string_append(out, contents.length > view->characters ? "..." : "");
    } else if (js_view_enter(view, &object)) {
        append_members(out, view, &object, &contents);
        js_view_leave(view, &object);
    } else if (object.eliminated) {
        g_string_append(out, " {...}");
    }
}

static void append_char(GString *out, uint16_t unit)
{
    g_autoptr(GString) text = g_string_new(nullptr);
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
        append_decimal(out, value.as.integer);
    else if (value.kind == JITSCOPE_REFERENCE && !value.as.address)
        g_string_append(out, "null");
    else
        append_object(out, view, value);
}
