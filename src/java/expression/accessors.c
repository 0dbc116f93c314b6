#include "java/expression/accessors.h"

#include <math.h>

#include "java/contents/contents.h"
#include "java/expression/arithmetic.h"
#include "java/expression/strings.h"
#include "java/expression/text.h"
#include "java/expression/types.h"
#include "java/names.h"
#include "model/heap.h"

static struct js_operand boolean(bool is_true)
{
    return js_integer_operand(JITSCOPE_BOOLEAN, is_true);
}

static bool is_named(const struct js_call *call, const char *name)
{
    return g_str_equal(call->name, name);
}

/* Gives length() and size(), or isEmpty(). */
static struct js_operand from_count(const struct js_call *call, size_t count)
{
    return is_named(call, "isEmpty") ? boolean(!count)
                                     : js_integer_operand(JITSCOPE_INT, MIN(count, INT32_MAX));
}

/* Objects and boxes */

struct js_operand js_mirror_operand(const struct js_evaluator *evaluator,
                                    const struct js_class *class)
{
    struct js_operand mirror = js_no_value("java.lang.Class");
    if (class && !*evaluator->error)
        mirror.place.value =
            js_reference(js_statics_of(evaluator->runtime, class, evaluator->error));
    return mirror;
}

static struct js_operand get_class(const struct js_call *call, const struct js_object *object)
{
    return js_mirror_operand(call->evaluator, js_loaded_class(call->evaluator, object->class));
}

static struct js_operand class_name(const struct js_call *call, const struct js_object *mirror)
{
    const struct js_evaluator *evaluator = call->evaluator;
    const struct js_class *class =
        js_mirrored_class(evaluator->runtime, mirror->address, evaluator->error);
    g_autoptr(GArray) chars = js_new_chars();
    if (!class || class->element || strchr(class->name, '/') ||
        !js_append_chars(chars, class->name))
        js_reject(evaluator, call->node, "print the class itself to see this name");
    return js_string_operand(evaluator, call->node, chars);
}

static struct js_operand is_identical(const struct js_call *call, const struct js_object *)
{
    const struct js_operand *other = &call->arguments[0];
    return boolean(js_require_value(call->evaluator, other) &&
                   other->place.value.kind >= JITSCOPE_REFERENCE &&
                   js_are_identical(call->evaluator, &call->receiver, other));
}

/* Unlike ==, Double.equals() tells the two zeros apart, and takes NaN as equal to itself. */
static struct js_operand box_equals(const struct js_call *call, const struct js_object *)
{
    const struct js_operand *other = &call->arguments[0];
    struct jitscope_value a = js_unbox(call->evaluator, &call->receiver, "a box");
    struct js_object object;
    if (!js_require_value(call->evaluator, other) || js_is_null_value(other->place.value) ||
        (other->place.value.kind >= JITSCOPE_REFERENCE &&
         !js_open_operand(call->evaluator, other, &object)) ||
        js_operand_kind(call->evaluator, other) != a.kind)
        return boolean(false);
    struct jitscope_value b = js_unbox(call->evaluator, other, "a box");
    return boolean(a.as.integer == b.as.integer ||
                   (a.kind >= JITSCOPE_FLOAT && isnan(a.as.real) && isnan(b.as.real)));
}

/* intValue() and its kin. */
static struct js_operand box_value(const struct js_call *call, const struct js_object *)
{
    g_autofree char *type = g_strndup(call->name, strlen(call->name) - strlen("Value"));
    struct jitscope_value value = js_unbox(call->evaluator, &call->receiver, "a box");
    if (!js_is_numeric(value.kind) || value.kind == JITSCOPE_CHAR)
        js_reject_type(call->evaluator, &call->receiver, "a Number");
    return js_operand_of(js_convert(value, js_primitive_kind(type)));
}

/* Strings */

static struct js_operand text_length(const struct js_call *call, const struct js_object *)
{
    return from_count(call, js_string_length(call->evaluator, &call->receiver));
}

static struct js_operand char_at(const struct js_call *call, const struct js_object *)
{
    size_t length = js_string_length(call->evaluator, &call->receiver);
    size_t index = js_require_index(call->evaluator, &call->arguments[0], length);
    g_autoptr(GArray) chars = js_string_chars(call->evaluator, &call->receiver, index, 1);
    return js_integer_operand(JITSCOPE_CHAR, chars->len ? g_array_index(chars, uint16_t, 0) : 0);
}

/* toString() is the substring with no bounds. */
static struct js_operand substring(const struct js_call *call, const struct js_object *text)
{
    const struct js_evaluator *evaluator = call->evaluator;
    size_t length = js_string_length(evaluator, &call->receiver);
    int64_t first = call->count > 0 ? js_require_int(evaluator, &call->arguments[0]) : 0;
    int64_t end =
        call->count > 1 ? js_require_int(evaluator, &call->arguments[1]) : (int64_t)length;
    if (first < 0 || first > end || (size_t)end > length)
        js_reject(evaluator, call->node,
                  "%" PRId64 " to %" PRId64 " is out of bounds for length %zu", first, end, length);
    if (js_object_is_string(text) && (size_t)(end - first) == length)
        return (struct js_operand){.place.value = call->receiver.place.value,
                                   .type = JS_STRING_CLASS};
    g_autoptr(GArray) chars = js_string_chars(evaluator, &call->receiver, first, end - first);
    return js_string_operand(evaluator, call->node, chars);
}

static struct js_operand string_equals(const struct js_call *call, const struct js_object *)
{
    return boolean(js_string_equals(call->evaluator, &call->receiver, &call->arguments[0]));
}

static struct js_operand starts_with(const struct js_call *call, const struct js_object *)
{
    return boolean(js_string_has_at(call->evaluator, &call->receiver, 0, &call->arguments[0]));
}

static struct js_operand ends_with(const struct js_call *call, const struct js_object *)
{
    size_t length = js_string_length(call->evaluator, &call->receiver);
    length -= js_string_length(call->evaluator, &call->arguments[0]);
    return boolean(
        js_string_has_at(call->evaluator, &call->receiver, (int64_t)length, &call->arguments[0]));
}

/* This also gives contains(). */
static struct js_operand index_of(const struct js_call *call, const struct js_object *)
{
    const struct js_operand *part = &call->arguments[0];
    bool is_char = part->place.value.kind == JITSCOPE_CHAR && is_named(call, "indexOf");
    g_autoptr(GArray) chars =
        is_char ? g_array_append_vals(js_new_chars(), &(uint16_t){part->place.value.as.integer}, 1)
                : js_string_chars(call->evaluator, part, 0, SIZE_MAX);
    int64_t index = js_string_find(call->evaluator, &call->receiver, chars);
    return is_named(call, "indexOf") ? js_integer_operand(JITSCOPE_INT, index)
                                     : boolean(index >= 0);
}

/* Collections, optionals and atomics. An element has no declared type, since that is erased. */

static bool read_contents(const struct js_call *call, const struct js_object *object, size_t limit,
                          struct js_contents *contents)
{
    js_contents_read(object, limit, contents);
    if (contents->kind == JS_JUST_FIELDS)
        js_reject(call->evaluator, call->receiver.node, "this %s cannot be read: %s",
                  object->class->name, contents->problem ?: "its class is not one that is known");
    return !*call->evaluator->error;
}

static struct js_operand collection_size(const struct js_call *call, const struct js_object *object)
{
    g_auto(js_contents) contents = {};
    read_contents(call, object, 0, &contents);
    return from_count(call, contents.length);
}

static struct js_operand list_element(const struct js_call *call, const struct js_object *list)
{
    const struct js_evaluator *evaluator = call->evaluator;
    g_auto(js_contents) contents = {};
    struct jitscope_value element = {};
    read_contents(call, list, 0, &contents);
    size_t index = js_require_index(evaluator, &call->arguments[0], contents.length);
    if (!*evaluator->error && !js_contents_element(list, index, &element, evaluator->error))
        js_error_prefix(evaluator->error, "%.*s", call->node->length, call->node->text);
    return js_operand_of(element);
}

/* Returns whether the first argument is in OBJECT. */
static bool look_up(const struct js_call *call, const struct js_object *object,
                    struct jitscope_value *found)
{
    const struct js_evaluator *evaluator = call->evaluator;
    struct js_contents_key key = {.value = call->arguments[0].place.value};
    if (js_is_made_string(key.value))
        key.text = js_string_of(evaluator->runtime, key.value, SIZE_MAX, "");
    if (!js_require_value(evaluator, &call->arguments[0]))
        return false;
    enum js_presence presence = js_contents_lookup(object, key, found, evaluator->error);
    js_error_prefix(evaluator->error, "%.*s", call->node->length, call->node->text);
    return presence == JS_PRESENT;
}

static struct js_operand contains(const struct js_call *call, const struct js_object *object)
{
    g_auto(js_contents) contents = {};
    struct jitscope_value found;
    if (read_contents(call, object, 0, &contents) && contents.kind == JS_MAPPING &&
        is_named(call, "contains"))
        js_reject(call->evaluator, call->node, "entries cannot be compared. Use containsKey()");
    return boolean(look_up(call, object, &found));
}

/* get() and getOrDefault() */
static struct js_operand map_value(const struct js_call *call, const struct js_object *map)
{
    struct jitscope_value found;
    if (look_up(call, map, &found))
        return js_operand_of(found);
    return js_operand_of(call->count > 1 ? call->arguments[1].place.value : js_reference(0));
}

static struct js_operand held_value(const struct js_call *call, const struct js_object *holder)
{
    g_auto(js_contents) contents = {};
    bool is_present = read_contents(call, holder, 1, &contents) && contents.items->len;
    if (is_named(call, "isPresent") || is_named(call, "isEmpty"))
        return boolean(is_present == is_named(call, "isPresent"));
    if (is_present)
        return js_operand_of(js_contents_item(&contents, 0));
    js_reject(call->evaluator, call->receiver.node, "it is empty");
    return js_no_value(nullptr);
}

/* No class has this name. It stands for all eight boxes. */
constexpr char BOXES[] = "boxes";
constexpr char BUILDER[] = "java.lang.AbstractStringBuilder";

static const struct js_accessor accessors[] = {
    {JS_STRING_CLASS, "length", .work_out = text_length},
    {JS_STRING_CLASS, "isEmpty", .work_out = text_length},
    {JS_STRING_CLASS, "toString", .work_out = substring},
    {JS_STRING_CLASS, "charAt", 1, .work_out = char_at},
    {JS_STRING_CLASS, "equals", 1, .work_out = string_equals},
    {JS_STRING_CLASS, "startsWith", 1, .work_out = starts_with},
    {JS_STRING_CLASS, "endsWith", 1, .work_out = ends_with},
    {JS_STRING_CLASS, "contains", 1, .work_out = index_of},
    {JS_STRING_CLASS, "indexOf", 1, .work_out = index_of},
    {JS_STRING_CLASS, "substring", 1, .work_out = substring},
    {JS_STRING_CLASS, "substring", 2, .work_out = substring},
    {BUILDER, "length", .work_out = text_length},
    {BUILDER, "isEmpty", .work_out = text_length},
    {BUILDER, "toString", .work_out = substring},
    {BUILDER, "charAt", 1, .work_out = char_at},
    {BOXES, "equals", 1, .work_out = box_equals},
    {BOXES, "intValue", .work_out = box_value},
    {BOXES, "longValue", .work_out = box_value},
    {BOXES, "doubleValue", .work_out = box_value},
    {"java.util.Map", "size", .work_out = collection_size},
    {"java.util.Map", "isEmpty", 0, collection_size, "size"},
    {"java.util.Map", "get", 1, .work_out = map_value},
    {"java.util.Map", "getOrDefault", 2, .work_out = map_value},
    {"java.util.Map", "containsKey", 1, .work_out = contains},
    {"java.util.Collection", "size", .work_out = collection_size},
    {"java.util.Collection", "isEmpty", 0, collection_size, "size"},
    {"java.util.Collection", "contains", 1, contains, "indexOf"},
    {"java.util.List", "get", 1, .work_out = list_element},
    {"java.util.Optional", "isPresent", .work_out = held_value},
    {"java.util.Optional", "isEmpty", .work_out = held_value},
    {"java.util.Optional", "get", .work_out = held_value},
    {"java.util.concurrent.atomic.AtomicBoolean", "get", .work_out = held_value},
    {"java.util.concurrent.atomic.LongAdder", "sum", .work_out = held_value},
    {"java.lang.Class", "getName", .work_out = class_name},
    {"java.lang.Enum", "equals", 1, .work_out = is_identical},
    {JS_OBJECT_CLASS, "equals", 1, .work_out = is_identical},
    {JS_OBJECT_CLASS, "getClass", .work_out = get_class},
};

static bool inherits(const struct js_call *call, const struct js_class *class, const char *owner)
{
    if (g_str_equal(owner, BOXES))
        return js_boxed_kind(class->name);
    return g_str_equal(owner, JS_OBJECT_CLASS) || js_class_extends(class, owner) ||
           js_implements(call->evaluator, class, owner);
}

const struct js_accessor *js_find_accessor(const struct js_call *call, const struct js_class *class)
{
    for (const struct js_accessor *row = accessors; row < accessors + G_N_ELEMENTS(accessors);
         row++) {
        if (row->count == call->count && is_named(call, row->name) &&
            inherits(call, class, row->owner))
            return row;
    }
    return nullptr;
}
