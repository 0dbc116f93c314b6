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
    js_contents_read(object, js_contents_are_text(object) ? view->characters : elements, contents);
}

bool js_view_enter_holder(struct js_view *view, const struct js_object *holder)
{
    view->depth += !holder->eliminated;
    bool is_entered = js_view_enter(view, holder);
    view->depth -= !is_entered && !holder->eliminated;
    return is_entered;
}

void js_view_leave_holder(struct js_view *view)
{
    view->open_count--;
}

bool js_view_cut_text(const struct js_view *view, GString *text)
{
    /* However few characters are asked for, a date or an id is shown whole. */
    constexpr size_t LEAST_LIMIT = 80;
    size_t limit = MAX(view->characters, LEAST_LIMIT);
    const char *end = text->str;
    for (size_t i = 0; i < limit && *end; i++)
        js_next_character(&end);
    bool is_cut = *end;
    g_string_truncate(text, end - text->str);
    return is_cut;
}

const char *js_view_read_trace(struct js_view *view, const struct js_object *throwable,
                               GArray *trace, bool *is_cut)
{
    size_t limit = MIN(view->elements, view->members_left);
    const char *problem = js_contents_trace(throwable, limit + 1, trace);
    *is_cut = trace->len > limit;
    g_array_set_size(trace, MIN(trace->len, limit));
    view->members_left -= trace->len;
    return problem;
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

static void append_field(GString *out, struct js_view *view, const struct js_object *object,
                         size_t index)
{
    append_name(out, object->class->fields[index].name);
    js_append_value(out, view, js_object_member(object, index));
}

static void append_member(GString *out, struct js_view *view, const struct js_object *object,
                          const struct js_contents *contents, size_t index)
{
    if (contents->kind == JS_JUST_FIELDS) {
        append_field(out, view, object, index);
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

static void append_trace_element(GString *out, const struct js_trace_element *element)
{
    const struct jitscope_position *position = &element->position;
    size_t start = out->len;
    const char *file = position->file ? position->file : "Unknown Source";
    g_string_append_printf(out, "%s.%s(%s", position->class_name, position->method,
                           element->is_native ? "Native Method" : file);
    if (position->file && position->line)
        g_string_append_printf(out, ":%d", position->line);
    js_make_printable_from(g_string_append_c(out, ')'), start);
}

static void append_trace(GString *out, struct js_view *view, const struct js_object *throwable)
{
    g_autoptr(GArray) trace = g_array_new(false, false, sizeof(struct js_trace_element));
    bool is_cut;
    const char *problem = js_view_read_trace(view, throwable, trace, &is_cut);
    g_string_append(out, ", trace = ");
    if (problem) {
        append_problem(out, problem);
        return;
    }
    g_string_append_c(out, '{');
    for (size_t i = 0; i < trace->len; i++)
        append_trace_element(i ? g_string_append(out, ", ") : out,
                             &g_array_index(trace, struct js_trace_element, i));
    g_string_append(out, is_cut ? "...}" : "}");
}

/* A cause that is too deep to be opened still gives its message, though not its trace. */
static void append_cause(GString *out, struct js_view *view, struct jitscope_value cause)
{
    unsigned depth = view->depth;
    size_t elements = view->elements;
    if (!depth) {
        view->depth = 1;
        view->elements = 0;
    }
    js_append_value(out, view, cause);
    view->depth = depth;
    view->elements = elements;
}

static void append_throwable(GString *out, struct js_view *view, const struct js_object *object,
                             const struct js_contents *contents)
{
    for (size_t i = 0; i < contents->items->len; i++) {
        js_view_take_member(view);
        append_name(g_string_append(out, i ? ", " : " {"), contents->names[i]);
        bool is_cause = strcmp(contents->names[i], "cause") == 0;
        (is_cause ? append_cause : js_append_value)(out, view, js_contents_item(contents, i));
    }
    size_t index = contents->first_own_field;
    for (; index < object->count && js_view_take_member(view); index++)
        append_field(g_string_append(out, ", "), view, object, index);
    g_string_append(out, index < object->count ? "..." : "");
    append_trace(out, view, object);
    g_string_append_c(out, '}');
}

static void append_held(GString *out, struct js_view *view, const struct js_object *holder,
                        const struct js_contents *contents)
{
    if (!contents->items->len) {
        g_string_append(out, " empty");
    } else if (js_view_enter_holder(view, holder)) {
        append_members(out, view, holder, contents);
        js_view_leave_holder(view);
    }
}

static size_t count_text_bytes(const struct js_contents *contents)
{
    size_t count = 0;
    for (; count < contents->items->len; count++) {
        struct jitscope_value item = js_contents_item(contents, count);
        char byte = (char)item.as.integer;
        if (item.kind != JITSCOPE_BYTE || (!g_ascii_isprint(byte) && !g_ascii_isspace(byte)))
            break;
    }
    return count;
}

/* Shows bytes as text too if they are ASCII, up to their end or to a zero. */
static void append_bytes_as_text(GString *out, const struct js_view *view,
                                 const struct js_object *object, const struct js_contents *shown)
{
    constexpr size_t LEAST_TEXT = 4;
    if (shown->kind != JS_SEQUENCE || count_text_bytes(shown) < LEAST_TEXT)
        return;
    g_auto(js_contents) bytes = {};
    js_contents_read(object, view->characters, &bytes);
    size_t count = count_text_bytes(&bytes);
    if (!count || (count < bytes.items->len && js_contents_item(&bytes, count).as.integer))
        return;
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < count; i++)
        g_string_append_c(text, (char)js_contents_item(&bytes, i).as.integer);
    js_append_quoted(g_string_append_c(out, ' '), text->str, '"');
    g_string_append(out, count < bytes.length ? "..." : "");
}

static void append_formatted(GString *out, const struct js_view *view,
                             const struct js_contents *contents)
{
    bool is_cut = js_view_cut_text(view, contents->text);
    g_string_append_c(out, ' ');
    if (contents->is_free_text)
        js_append_quoted(out, contents->text->str, '"');
    else
        js_append_printable(out, contents->text->str);
    g_string_append(out, is_cut ? "..." : "");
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
    if (contents->problem) {
        js_append_printable(g_string_append(out, " ("), contents->problem);
        g_string_append_c(out, ')');
    }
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
    } else if (contents.kind == JS_FORMATTED) {
        append_formatted(out, view, &contents);
    } else if (contents.kind == JS_HOLDER) {
        append_held(out, view, &object, &contents);
    } else if (js_view_enter(view, &object)) {
        append_bytes_as_text(out, view, &object, &contents);
        if (contents.kind == JS_PROPERTIES && contents.is_throwable)
            append_throwable(out, view, &object, &contents);
        else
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
