#include "java/expression/text.h"

#include "java/expression/arithmetic.h"
#include "java/expression/strings.h"

/* This bounds the time for which an expression keeps the JVM paused. */
constexpr size_t MAX_CHARS = 1 << 22;

bool js_is_text_class(const char *name)
{
    static const char *const names[] = {JS_STRING_CLASS, "java.lang.StringBuilder",
                                        "java.lang.StringBuffer", nullptr};
    return g_strv_contains(names, name);
}

static size_t read_chars(const struct js_evaluator *evaluator, const struct js_operand *operand,
                         size_t first, size_t limit, GArray *chars)
{
    struct js_object string;
    size_t length = 0;
    if (!js_open_operand(evaluator, operand, &string))
        return 0;
    if (!js_is_text_class(string.class->name))
        return js_reject_type(evaluator, operand, "a string");
    js_object_chars(&string, first, limit, chars, &length, evaluator->error);
    js_error_prefix(evaluator->error, "%.*s", operand->node->length, operand->node->text);
    return length;
}

size_t js_string_length(const struct js_evaluator *evaluator, const struct js_operand *string)
{
    return read_chars(evaluator, string, 0, 0, nullptr);
}

GArray *js_string_chars(const struct js_evaluator *evaluator, const struct js_operand *string,
                        size_t first, size_t limit)
{
    GArray *chars = js_new_chars();
    if (limit > MAX_CHARS && js_string_length(evaluator, string) > first + MAX_CHARS)
        js_reject(evaluator, string->node, "it is longer than %zu chars", MAX_CHARS);
    read_chars(evaluator, string, first, limit, chars);
    return *evaluator->error ? g_array_set_size(chars, 0) : chars;
}

static bool has_at(const GArray *chars, size_t index, const GArray *part)
{
    return index + part->len <= chars->len &&
           (!part->len || memcmp(&g_array_index(chars, uint16_t, index), part->data,
                                 part->len * sizeof(uint16_t)) == 0);
}

bool js_string_has_at(const struct js_evaluator *evaluator, const struct js_operand *string,
                      int64_t index, const struct js_operand *part)
{
    g_autoptr(GArray) wanted = js_string_chars(evaluator, part, 0, SIZE_MAX);
    if (index < 0 || (size_t)index > js_string_length(evaluator, string))
        return false;
    g_autoptr(GArray) found = js_string_chars(evaluator, string, index, wanted->len);
    return has_at(found, 0, wanted);
}

bool js_string_equals(const struct js_evaluator *evaluator, const struct js_operand *string,
                      const struct js_operand *other)
{
    struct js_object object;
    struct jitscope_value value = other->place.value;
    return js_require_value(evaluator, other) && value.kind >= JITSCOPE_REFERENCE &&
           !js_is_null_value(value) && js_open_operand(evaluator, other, &object) &&
           (js_object_is_string(&object) ||
            (object.class->is_opaque && js_reject_type(evaluator, other, "a string"))) &&
           js_string_length(evaluator, string) == js_string_length(evaluator, other) &&
           js_string_has_at(evaluator, string, 0, other);
}

int64_t js_string_find(const struct js_evaluator *evaluator, const struct js_operand *string,
                       const GArray *part)
{
    g_autoptr(GArray) chars = js_string_chars(evaluator, string, 0, SIZE_MAX);
    for (size_t i = 0; i + part->len <= chars->len; i++) {
        if (has_at(chars, i, part))
            return (int64_t)i;
    }
    return -1;
}

struct js_operand js_string_operand(const struct js_evaluator *evaluator,
                                    const struct js_expression *node, const GArray *chars)
{
    struct js_operand result = js_no_value(JS_STRING_CLASS);
    if (chars->len > JS_MAX_MADE_STRING)
        js_reject(evaluator, node, "the result is longer than %d chars", JS_MAX_MADE_STRING);
    if (!*evaluator->error)
        result.place.value = js_make_string(&evaluator->runtime->epoch->arena, chars);
    return result;
}

/* The text of a float or double differs between JDKs, and that of an object needs its toString().
 */
static void append_operand(const struct js_evaluator *evaluator, const struct js_operand *operand,
                           GArray *chars)
{
    enum jitscope_value_kind kind = js_operand_kind(evaluator, operand);
    if (js_is_null_value(operand->place.value)) {
        js_append_chars(chars, "null");
        return;
    }
    if (kind != JITSCOPE_BOOLEAN && !js_is_integral(kind)) {
        if (kind)
            js_reject_type(evaluator, operand, "a string, an integer or a boolean");
        read_chars(evaluator, operand, 0, JS_MAX_MADE_STRING + 1, chars);
        return;
    }
    int64_t number = js_unbox(evaluator, operand, "a primitive").as.integer;
    g_autofree char *digits = g_strdup_printf("%" PRId64, number);
    if (kind == JITSCOPE_CHAR)
        g_array_append_vals(chars, &(uint16_t){number}, 1);
    else if (kind == JITSCOPE_BOOLEAN)
        js_append_chars(chars, number ? "true" : "false");
    else
        js_append_chars(chars, digits);
}

struct js_operand js_concatenate(const struct js_evaluator *evaluator,
                                 const struct js_expression *node, const struct js_operand *left,
                                 const struct js_operand *right)
{
    g_autoptr(GArray) chars = js_new_chars();
    append_operand(evaluator, left, chars);
    append_operand(evaluator, right, chars);
    return js_string_operand(evaluator, node, chars);
}
