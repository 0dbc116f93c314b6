#include "hotspot/eliminated.h"

#include "hotspot/gc/heap.h"
#include "java/names.h"

/* A field as the debug info lists it. */
struct listed_field {
    const struct js_field *field;
    size_t member; /* index in js_eliminated.members; SIZE_MAX for an injected field */
};

static void list_declared(const struct hs_class *class, const struct js_class *object_class,
                          bool with_injected, GArray *fields)
{
    const struct js_class *super = class->model.super;
    if (super)
        list_declared((const struct hs_class *)super, object_class, with_injected, fields);
    for (size_t i = super ? super->field_count : 0; i < class->model.field_count; i++) {
        struct listed_field listed = {&object_class->fields[i], i};
        g_array_append_val(fields, listed);
    }
    for (size_t i = 0; with_injected && i < class->injected_count; i++) {
        struct listed_field listed = {&class->injected[i], SIZE_MAX};
        g_array_append_val(fields, listed);
    }
}

static int compare_offsets(gconstpointer left, gconstpointer right)
{
    const struct js_field *a = ((const struct listed_field *)left)->field;
    const struct js_field *b = ((const struct listed_field *)right)->field;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static GArray *list_fields(const struct hs_vm *vm, const struct hs_code *code,
                           const struct js_class *class)
{
    GArray *fields = g_array_new(false, false, sizeof(struct listed_field));
    list_declared((const struct hs_class *)class, class, code->is_jvmci, fields);
    if (!vm->layout.rules.fields_in_declared_order)
        g_array_sort(fields, compare_offsets);
    return fields;
}

struct js_eliminated *hs_create_eliminated(struct hs_vm *vm, const struct hs_code *code,
                                           const struct js_location *mirror, uint32_t items,
                                           js_error **error)
{
    if (mirror->kind != JS_CONSTANT)
        js_corrupt(error, "its class is unknown");
    uint64_t address = hs_locate(&vm->runtime, mirror->bits, JS_PLAIN, nullptr, error);
    const struct js_class *class = hs_mirrored_class(&vm->runtime, address, error);
    if (!class) {
        js_corrupt(error, "it has no class");
        return nullptr;
    }
    size_t count = class->field_count;
    size_t expected = 0;
    if (class->element) {
        count = items / js_descriptor_slots(class->element->descriptor);
        expected = count * js_descriptor_slots(class->element->descriptor);
    }
    g_autoptr(GArray) fields = list_fields(vm, code, class);
    const struct listed_field *listed = (const struct listed_field *)fields->data;
    for (guint i = 0; i < fields->len; i++) {
        expected += js_descriptor_slots(listed[i].field->descriptor);
        if (listed[i].field->is_flat)
            js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "its field %s is %s", listed[i].field->name,
                    JS_FLAT_VALUE);
        /*
         * Known releases list fields either by offset or as declared. On an untested release,
         * accept only a class for which the two orders agree.
         */
        if (vm->layout.rules.is_untested && i && compare_offsets(&listed[i - 1], &listed[i]) > 0)
            hs_fail_untested(vm, "the order of its fields", error);
    }
    if (expected != items)
        js_corrupt(error, "its description does not fit the fields of %s", class->name);
    if (*error)
        return nullptr;
    struct js_eliminated *object = hs_new(vm, struct js_eliminated, 1);
    *object = (struct js_eliminated){class, hs_new(vm, struct js_location, count), count};
    return object;
}

static const struct hs_value *item_at(const GArray *values, size_t index)
{
    static const struct hs_value absent = {{.reason = "optimized out"}, HS_UNTYPED};
    return index < values->len ? &g_array_index(values, struct hs_value, index) : &absent;
}

/* Returns the location of a primitive VALUE without its SKIPPED low bytes. */
static struct js_location skip_low_bytes(const struct hs_value *value, size_t skipped)
{
    struct js_location location = value->location;
    if (skipped >= (value->shape == HS_64_BITS ? 8 : 4) || value->shape == HS_REFERENCE ||
        location.encoding != JS_PLAIN)
        return js_nowhere("the debug info gives it another type");
    if (location.kind == JS_CONSTANT)
        location.bits >>= 8 * skipped;
    else if (location.kind != JS_NOWHERE)
        location.offset += (int64_t)skipped;
    return location;
}

/*
 * Graal can store one long across two int fields or elements. As with any long, the second item
 * holds the value, and the first is a copy or a filler.
 */
static bool is_long_in_ints(const GArray *values, size_t item)
{
    const struct hs_value *first = item_at(values, item);
    const struct hs_value *second = item_at(values, item + 1);
    return second->shape == HS_64_BITS && first->location.kind == second->location.kind &&
           first->shape == (first->location.kind == JS_CONSTANT ? HS_32_BITS : HS_64_BITS);
}

/* Truffle keeps the smaller primitives of a guest frame in the low halves of a long[]. */
static struct js_location long_element(const GArray *values, size_t item)
{
    struct js_location location = item_at(values, item + 1)->location;
    if (item_at(values, item + 1)->shape != HS_32_BITS || location.encoding != JS_PLAIN)
        return hs_typed_location(values, item, "J");
    if (location.kind != JS_CONSTANT)
        location.encoding = JS_LOW_HALF;
    return location;
}

/* In a byte[], a value wider than a byte is followed by a marker for each further byte. */
static void assign_bytes(struct js_eliminated *array, const GArray *values)
{
    for (size_t i = 0, first = 0; i < array->count; i++) {
        if (item_at(values, i)->shape != HS_MARKER)
            first = i;
        array->members[i] = skip_low_bytes(item_at(values, first), i - first);
    }
}

static void assign_elements(struct js_eliminated *array, const GArray *values)
{
    const char *descriptor = array->class->element->descriptor;
    for (size_t i = 0; i < array->count; i++) {
        if (*descriptor == 'I' && is_long_in_ints(values, i)) {
            array->members[i] = skip_low_bytes(item_at(values, i + 1), 0);
            array->members[i + 1] = skip_low_bytes(item_at(values, i + 1), sizeof(int32_t));
            i++;
        } else if (*descriptor == 'J') {
            array->members[i] = long_element(values, 2 * i);
        } else {
            array->members[i] =
                hs_typed_location(values, i * js_descriptor_slots(descriptor), descriptor);
        }
    }
}

static void assign_field(struct js_eliminated *object, const struct listed_field *listed,
                         struct js_location location)
{
    if (listed->member != SIZE_MAX)
        object->members[listed->member] = location;
}

static void assign_fields(struct js_eliminated *object, const GArray *fields, const GArray *values)
{
    const struct listed_field *listed = (const struct listed_field *)fields->data;
    for (size_t i = 0, item = 0; i < fields->len; i++) {
        const char *descriptor = listed[i].field->descriptor;
        if (strchr("IF", *descriptor) && i + 1 < fields->len &&
            *listed[i + 1].field->descriptor == 'I' && is_long_in_ints(values, item)) {
            const struct hs_value *long_value = item_at(values, ++item);
            assign_field(object, &listed[i], skip_low_bytes(long_value, 0));
            assign_field(object, &listed[++i], skip_low_bytes(long_value, sizeof(int32_t)));
        } else {
            assign_field(object, &listed[i], hs_typed_location(values, item, descriptor));
        }
        item += js_descriptor_slots(descriptor);
    }
}

void hs_assign_members(const struct hs_vm *vm, const struct hs_code *code,
                       struct js_eliminated *object, const GArray *values)
{
    const struct js_field *element = object->class->element;
    if (!element) {
        g_autoptr(GArray) fields = list_fields(vm, code, object->class);
        assign_fields(object, fields, values);
    } else if (*element->descriptor == 'B') {
        assign_bytes(object, values);
    } else {
        assign_elements(object, values);
    }
}
