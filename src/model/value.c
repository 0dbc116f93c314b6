#include "model/value.h"

#include "model/heap.h"

size_t js_value_size(const struct js_runtime *runtime, const char *descriptor,
                     enum js_encoding encoding)
{
    switch (descriptor[0]) {
    case 'Z':
    case 'B':
        return 1;
    case 'C':
    case 'S':
        return 2;
    case 'I':
    case 'F':
        return encoding == JS_FLOAT_IN_DOUBLE ? 8 : 4;
    case 'J':
        return encoding == JS_LOW_HALF ? 4 : 8;
    case 'D':
        return 8;
    default:
        return encoding == JS_FIELD_REFERENCE ? runtime->reference_size : JS_WORD;
    }
}

static struct jitscope_value integer(enum jitscope_value_kind kind, int64_t value)
{
    return (struct jitscope_value){kind, .as.integer = value};
}

struct jitscope_value js_primitive(uint64_t bits, char type, enum js_encoding encoding)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } view = {bits};
    switch (type) {
    case 'Z':
        return integer(JITSCOPE_BOOLEAN, (uint8_t)bits != 0);
    case 'B':
        return integer(JITSCOPE_BYTE, (int8_t)bits);
    case 'C':
        return integer(JITSCOPE_CHAR, (uint16_t)bits);
    case 'S':
        return integer(JITSCOPE_SHORT, (int16_t)bits);
    case 'I':
        return integer(JITSCOPE_INT, (int32_t)bits);
    case 'J':
        return integer(JITSCOPE_LONG, (int64_t)bits);
    case 'F':
        return (struct jitscope_value){JITSCOPE_FLOAT, .as.real = encoding == JS_FLOAT_IN_DOUBLE
                                                                      ? (float)view.real
                                                                      : view.single};
    case 'D':
        return (struct jitscope_value){JITSCOPE_DOUBLE, .as.real = view.real};
    default:
        return (struct jitscope_value){JITSCOPE_REFERENCE, .as.address = bits};
    }
}

static uint64_t read_bits(struct js_runtime *runtime, const struct js_frame *frame,
                          const struct js_location *location, const char *descriptor,
                          js_error **error)
{
    size_t size = js_value_size(runtime, descriptor, location->encoding);
    struct js_saved_register reg = {};
    if (location->kind == JS_CONSTANT)
        return location->bits;
    if (location->kind != JS_IN_REGISTER && location->kind != JS_IN_MEMORY)
        js_corrupt(error, "a value has no location");
    else if (!js_frame_register(frame, location->reg, &reg))
        js_fail(error, JITSCOPE_ERROR_UNREADABLE, "register %s was not saved",
                runtime->target->arch->register_names[location->reg]);
    if (location->kind == JS_IN_MEMORY)
        return js_read_unsigned(js_stack_target(runtime, frame->thread),
                                reg.value + location->offset, size, error);
    if (*error)
        return 0;
    reg.value >>= 8 * location->offset;
    return size == JS_WORD ? reg.value : reg.value & (JS_BIT(8 * size) - 1);
}

static struct js_location select_option(struct js_runtime *runtime, const struct js_frame *frame,
                                        const struct js_merge *merge, js_error **error)
{
    uint32_t index = (uint32_t)read_bits(runtime, frame, &merge->selector, "I", error) + 1;
    if (index < merge->count && merge->options[index].kind != JS_MERGED)
        return merge->options[index];
    return js_nowhere("it is one of several objects, and the selector is damaged");
}

static struct js_location resolve(struct js_runtime *runtime, const struct js_frame *frame,
                                  struct js_location location, const char *descriptor,
                                  js_error **error)
{
    if (location.kind == JS_MERGED)
        location = select_option(runtime, frame, location.merge, error);
    if (location.kind == JS_NOWHERE || location.kind == JS_ELIMINATED || location.is_copy)
        return location;

    bool is_reference = js_is_reference(descriptor);
    bool is_constant = location.kind == JS_CONSTANT;
    if (is_reference && !is_constant && frame->has_field_references)
        location.encoding = JS_FIELD_REFERENCE;
    bool is_suspect =
        location.distrust_zero && read_bits(runtime, frame, &location, descriptor, error) == 0;
    if (is_reference && js_references_move(runtime)) {
        uint64_t bits = read_bits(runtime, frame, &location, descriptor, error);
        bits = runtime->frames->locate(runtime, bits, location.encoding,
                                       is_constant ? nullptr : frame, error);
        /* ZGC colours even a null, so test for null after decoding. */
        is_suspect = location.distrust_zero && !bits;
        location = (struct js_location){.kind = JS_CONSTANT, .bits = bits};
    }
    if (is_suspect && (!runtime->frames->may_be_deoptimized ||
                       runtime->frames->may_be_deoptimized(runtime, frame)))
        return js_nowhere(is_reference ? "dead and null, so a deoptimization may have dropped it"
                                       : "dead and zero, so a deoptimization may have dropped it");
    location.distrust_zero = false;
    return location;
}

struct js_location js_location_resolve(struct js_runtime *runtime, const struct js_frame *frame,
                                       const struct js_location *location, const char *descriptor)
{
    bool is_final =
        location->kind == JS_NOWHERE ||
        (location->kind != JS_MERGED && !location->distrust_zero && !js_is_reference(descriptor));
    if (is_final)
        return *location;
    g_autoptr(js_error) error = nullptr;
    struct js_location resolved = resolve(runtime, frame, *location, descriptor, &error);
    return error ? js_nowhere(js_arena_string(&runtime->epoch->arena, error->message)) : resolved;
}

static struct jitscope_value decode(struct js_runtime *runtime, uint64_t bits,
                                    const char *descriptor, enum js_encoding encoding,
                                    js_error **error)
{
    if (js_is_reference(descriptor) && encoding == JS_FIELD_REFERENCE)
        bits = runtime->frames->locate(runtime, bits, encoding, nullptr, error);
    if (*error)
        return js_failed_value(runtime, *error);
    return js_primitive(bits, descriptor[0], encoding);
}

struct jitscope_value js_location_read_resolved(struct js_runtime *runtime,
                                                const struct js_frame *frame,
                                                const struct js_location *location,
                                                const char *descriptor)
{
    if (location->kind == JS_NOWHERE)
        return js_unavailable(location->reason);
    if (location->kind == JS_ELIMINATED) {
        struct jitscope_eliminated handle = {location->object, frame};
        return (struct jitscope_value){
            JITSCOPE_ELIMINATED,
            .as.eliminated = js_arena_copy(&runtime->epoch->arena, &handle, sizeof handle)};
    }
    g_autoptr(js_error) error = nullptr;
    uint64_t bits = read_bits(runtime, frame, location, descriptor, &error);
    return decode(runtime, bits, descriptor, location->encoding, &error);
}

struct jitscope_value js_location_read(struct js_runtime *runtime, const struct js_frame *frame,
                                       const struct js_location *location, const char *descriptor)
{
    struct js_location resolved = js_location_resolve(runtime, frame, location, descriptor);
    return js_location_read_resolved(runtime, frame, &resolved, descriptor);
}

struct jitscope_value js_load(struct js_runtime *runtime, uint64_t address, const char *descriptor)
{
    g_autoptr(js_error) error = nullptr;
    size_t size = js_value_size(runtime, descriptor, JS_FIELD_REFERENCE);
    uint64_t bits = js_read_unsigned(runtime->target, address, size, &error);
    return decode(runtime, bits, descriptor, JS_FIELD_REFERENCE, &error);
}
