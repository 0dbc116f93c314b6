#include "hotspot/scope_values.h"

#include "hotspot/eliminated.h"
#include "hotspot/graal/aot_slots.h"
#include "hotspot/stream.h"
#include "java/names.h"
#include "model/value.h"

constexpr int MAX_NESTING = 500;

enum value_code {
    LOCATION,
    INT_CONSTANT,
    OOP_CONSTANT,
    LONG_CONSTANT,
    DOUBLE_CONSTANT,
    OBJECT,
    OBJECT_ID,
    BOX,
    MARKER,
    MERGE,
};

static struct hs_value read_value(struct hs_value_reader *reader, struct hs_stream *stream);

static struct hs_value no_value(const char *reason)
{
    return (struct hs_value){js_nowhere(reason), HS_UNTYPED};
}

static struct hs_value constant(uint64_t bits, int shape)
{
    return (struct hs_value){{.kind = JS_CONSTANT, .bits = bits}, shape};
}

static struct hs_value read_location(struct hs_value_reader *reader, struct hs_stream *stream)
{
    const struct hs_vm *vm = reader->vm;
    js_error **error = reader->error;
    uint32_t bits = hs_stream_unsigned(stream);
    int64_t type = bits & hs_constant(vm, HS_LOCATION_TYPE_MASK, error);
    uint32_t number = bits >> hs_constant(vm, HS_LOCATION_OFFSET_SHIFT, error);
    struct hs_value value = {{.kind = JS_IN_MEMORY, .reg = JS_SP}, HS_32_BITS};
    if (type == hs_constant(vm, HS_LOCATION_INVALID, error))
        return no_value("optimized out");
    if (type == hs_constant(vm, HS_LOCATION_NARROW_OOP, error)) {
        value.shape = HS_REFERENCE;
        value.location.encoding = JS_FIELD_REFERENCE;
    } else if (type == hs_constant(vm, HS_LOCATION_OOP, error)) {
        value.shape = HS_REFERENCE;
    } else if (type == hs_constant(vm, HS_LOCATION_LONG, error) ||
               type == hs_constant(vm, HS_LOCATION_DOUBLE, error)) {
        value.shape = HS_64_BITS;
    } else if (type == hs_constant(vm, HS_LOCATION_FLOAT_IN_DOUBLE, error)) {
        value.location.encoding = JS_FLOAT_IN_DOUBLE;
    } else if (type != hs_constant(vm, HS_LOCATION_NORMAL, error) &&
               type != hs_constant(vm, HS_LOCATION_INT_IN_LONG, error)) {
        return no_value("held as a vector or an address");
    }
    if (!(bits & hs_constant(vm, HS_LOCATION_WHERE_MASK, error))) {
        value.location.offset = number * hs_constant(vm, HS_STACK_SLOT_SIZE, error);
        return value;
    }
    value.location.kind = JS_IN_REGISTER;
    value.location.reg = hs_register(reader->vm, number, error);
    return value.location.reg == JS_NO_REGISTER ? no_value("in an unknown register") : value;
}

static struct hs_value read_oop_constant(struct hs_value_reader *reader, struct hs_stream *stream)
{
    uint64_t index = hs_stream_unsigned(stream);
    uint64_t slot = reader->code->oops.start + (index - 1) * JS_WORD;
    if (index && !hs_range_has(reader->code->oops, slot))
        js_corrupt(reader->error, "a constant is outside its table");
    uint64_t bits = index ? js_read_word(reader->vm->target, slot, reader->error) : 0;
    if (index && reader->code->library)
        return (struct hs_value){hs_aot_constant(reader->vm, reader->code, bits, reader->error),
                                 HS_REFERENCE};
    return constant(bits, HS_REFERENCE);
}

/* HotSpot writes each half of a double with its bits reversed, which compresses better. */
static uint64_t read_reversed_half(struct hs_stream *stream)
{
    uint32_t bits = hs_stream_unsigned(stream);
    uint32_t reversed = 0;
    for (int i = 0; i < 32; i++, bits >>= 1)
        reversed = reversed << 1 | (bits & 1);
    return reversed;
}

static void read_list(struct hs_value_reader *reader, struct hs_stream *stream, uint32_t count,
                      GArray *values)
{
    while (count-- && !*reader->error) {
        struct hs_value value = read_value(reader, stream);
        g_array_append_val(values, value);
    }
}

/* An object is registered before its members are read, since they can refer back to it. */
static void register_object(struct hs_value_reader *reader, uint32_t id, struct hs_value value)
{
    g_hash_table_insert(reader->objects, js_key(id),
                        js_arena_copy(&reader->vm->runtime.epoch->arena, &value, sizeof value));
}

static struct hs_value find_object(const struct hs_value_reader *reader, uint32_t id)
{
    const struct hs_value *value = hs_cache_lookup(reader->objects, id);
    return value ? *value : no_value("the debug info names an object that it does not describe");
}

/* A value object that may be null has a null marker, which is 0 for null and 1 otherwise. */
static struct hs_value nullable_object(struct hs_vm *vm, struct hs_value object,
                                       const struct hs_value *null_marker)
{
    struct js_location options[] = {
        js_nowhere("its null marker is damaged"), {.kind = JS_CONSTANT}, object.location};
    struct js_merge merge = {null_marker->location,
                             js_arena_copy(&vm->runtime.epoch->arena, options, sizeof options),
                             G_N_ELEMENTS(options)};
    return (struct hs_value){
        {.kind = JS_MERGED,
         .merge = js_arena_copy(&vm->runtime.epoch->arena, &merge, sizeof merge)},
        HS_REFERENCE};
}

static struct hs_value read_object(struct hs_value_reader *reader, struct hs_stream *stream)
{
    struct hs_vm *vm = reader->vm;
    uint32_t id = hs_stream_unsigned(stream);
    if (vm->layout.rules.objects_have_root_byte)
        hs_stream_byte(stream);
    struct hs_value mirror = read_value(reader, stream);
    struct hs_value properties = {.shape = HS_MARKER};
    if (vm->layout.rules.objects_have_properties)
        properties = read_value(reader, stream);
    uint32_t items = hs_stream_count(stream);
    if (mirror.shape != HS_REFERENCE)
        js_corrupt(reader->error, "an eliminated object has no class");
    if (*reader->error)
        return no_value("damaged");

    g_autoptr(js_error) problem = nullptr;
    struct js_eliminated *object =
        hs_create_eliminated(vm, reader->code, &mirror.location, items, &problem);
    struct hs_value value = {{.kind = JS_ELIMINATED, .object = object}, HS_REFERENCE};
    if (!object)
        value = no_value(js_arena_printf(&vm->runtime.epoch->arena, "never allocated, and %s",
                                         problem->message));
    else if (properties.shape != HS_MARKER && !object->class->element)
        value = nullable_object(vm, value, &properties);
    register_object(reader, id, value);
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(struct hs_value));
    read_list(reader, stream, items, values);
    if (object)
        hs_assign_members(vm, reader->code, object, values);
    return value;
}

static struct hs_value read_merge(struct hs_value_reader *reader, struct hs_stream *stream)
{
    struct js_merge *merge = hs_new(reader->vm, struct js_merge, 1);
    struct hs_value value = {{.kind = JS_MERGED, .merge = merge}, HS_REFERENCE};
    register_object(reader, hs_stream_unsigned(stream), value);
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(struct hs_value));
    read_list(reader, stream, 2, values); /* the selector, and the object if it was allocated */
    read_list(reader, stream, hs_stream_count(stream), values);
    merge->selector = hs_typed_location(values, 0, "I");
    merge->count = MAX(values->len, 1) - 1;
    merge->options = hs_new(reader->vm, struct js_location, merge->count);
    for (size_t i = 0; i < merge->count; i++)
        merge->options[i] = hs_typed_location(values, i + 1, "L");
    return value;
}

static struct hs_value read_payload(struct hs_value_reader *reader, struct hs_stream *stream,
                                    uint32_t code)
{
    uint64_t first_half;
    switch (code) {
    case LOCATION:
        return read_location(reader, stream);
    case INT_CONSTANT:
        return constant((uint32_t)hs_stream_signed(stream), HS_32_BITS);
    case OOP_CONSTANT:
        return read_oop_constant(reader, stream);
    case LONG_CONSTANT:
        first_half = (uint32_t)hs_stream_signed(stream);
        return constant(first_half | (uint64_t)(uint32_t)hs_stream_signed(stream) << 32,
                        HS_64_BITS);
    case DOUBLE_CONSTANT:
        first_half = read_reversed_half(stream);
        return constant(first_half << 32 | read_reversed_half(stream), HS_64_BITS);
    case OBJECT:
    case BOX:
        return read_object(reader, stream);
    case OBJECT_ID:
        return find_object(reader, hs_stream_unsigned(stream));
    case MARKER:
        return (struct hs_value){js_nowhere("stored as part of a wider value"), HS_MARKER};
    case MERGE:
        return read_merge(reader, stream);
    default:
        js_corrupt(reader->error, "a value has the unknown code %u", code);
        return no_value("damaged");
    }
}

static struct hs_value read_value(struct hs_value_reader *reader, struct hs_stream *stream)
{
    if (++reader->depth > MAX_NESTING)
        js_corrupt(reader->error, "eliminated objects are nested more than %d deep", MAX_NESTING);
    struct hs_value value = read_payload(reader, stream, hs_stream_unsigned(stream));
    reader->depth--;
    return value;
}

static struct hs_stream open_list(const struct hs_value_reader *reader, uint32_t offset)
{
    return (struct hs_stream){reader->vm, reader->code->scopes.start + offset,
                              reader->code->scopes.end, reader->error};
}

void hs_read_values(struct hs_value_reader *reader, uint32_t offset, GArray *values)
{
    struct hs_stream stream = open_list(reader, offset);
    read_list(reader, &stream, offset ? hs_stream_count(&stream) : 0, values);
}

void hs_read_monitors(struct hs_value_reader *reader, uint32_t offset, GArray *monitors)
{
    struct hs_stream stream = open_list(reader, offset);
    for (uint32_t left = offset ? hs_stream_count(&stream) : 0; left && !*reader->error; left--) {
        struct js_location lock = read_location(reader, &stream).location;
        struct hs_value owner = read_value(reader, &stream);
        struct js_monitor monitor = {owner.shape == HS_REFERENCE ? owner.location
                                                                 : js_nowhere("optimized out"),
                                     hs_stream_byte(&stream), lock};
        g_array_append_val(monitors, monitor);
    }
}

struct js_location hs_receiver(struct hs_vm *vm, const struct hs_code *code, uint32_t offset)
{
    g_autoptr(js_error) error = nullptr;
    struct hs_value_reader reader = {.vm = vm, .code = code, .error = &error};
    struct hs_stream stream = open_list(&reader, offset);
    uint32_t first = offset && hs_stream_count(&stream) ? hs_stream_unsigned(&stream) : MARKER;
    struct hs_value value = first == LOCATION || first == OOP_CONSTANT
                                ? read_payload(&reader, &stream, first)
                                : no_value(nullptr);
    return !error && value.shape == HS_REFERENCE ? value.location : js_nowhere("optimized out");
}

/* A long or double takes two items, and the second holds all of it. */
struct js_location hs_typed_location(const GArray *values, size_t index, const char *descriptor)
{
    unsigned slots = js_descriptor_slots(descriptor);
    if (index + slots > values->len)
        return js_nowhere("optimized out");
    const struct hs_value *value = &g_array_index(values, struct hs_value, index + slots - 1);
    unsigned primitive_shape = slots == 2 ? HS_64_BITS : HS_32_BITS;
    unsigned expected = js_is_reference(descriptor) ? HS_REFERENCE : primitive_shape;
    if (value->shape != HS_UNTYPED && value->shape != expected)
        return js_nowhere("the debug info gives it another type");
    return value->location;
}
