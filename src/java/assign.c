#include "java/assign.h"

#define refuse(error, ...) js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, __VA_ARGS__)

/*
 * Returns the bits to store for VALUE. An integer is sign- or zero-extended, as its type requires.
 */
static uint64_t encode(struct jitscope_value value, const char *descriptor, js_error **error)
{
    static const char letters[] = {[JITSCOPE_BOOLEAN] = 'Z', [JITSCOPE_BYTE] = 'B',
                                   [JITSCOPE_CHAR] = 'C',    [JITSCOPE_SHORT] = 'S',
                                   [JITSCOPE_INT] = 'I',     [JITSCOPE_LONG] = 'J',
                                   [JITSCOPE_FLOAT] = 'F',   [JITSCOPE_DOUBLE] = 'D'};
    union {
        uint64_t bits;
        float single;
        double real;
    } view = {(uint64_t)value.as.integer};
    if (js_is_reference(descriptor))
        refuse(error, "storing a reference needs the collector's barriers");
    else if (value.kind >= sizeof letters || letters[value.kind] != descriptor[0])
        js_fail(error, JITSCOPE_ERROR_USAGE, "the new value is of another type");
    else if (value.kind == JITSCOPE_FLOAT)
        view.single = (float)value.as.real;
    else if (value.kind != JITSCOPE_DOUBLE &&
             js_primitive(view.bits, descriptor[0], JS_PLAIN).as.integer != value.as.integer)
        js_fail(error, JITSCOPE_ERROR_USAGE, "the new value does not fit its type");
    return view.bits;
}

static uint64_t writable_address(const struct js_frame *frame, const struct js_location *location,
                                 js_error **error)
{
    struct js_saved_register reg = {};
    if (location->kind == JS_NOWHERE)
        refuse(error, "%s", location->reason);
    else if (location->kind == JS_CONSTANT)
        refuse(error, "it is a constant in compiled code");
    else if (location->encoding != JS_PLAIN || !js_frame_register(frame, location->reg, &reg) ||
             (location->kind == JS_IN_REGISTER && !reg.saved_at))
        refuse(error, "it is in a register that no frame has saved");
    return location->kind == JS_IN_MEMORY ? reg.value + location->offset : reg.saved_at;
}

bool js_assign_variable(struct js_runtime *runtime, const struct js_frame *frame,
                        const struct js_variable *variable, struct jitscope_value value,
                        js_error **error)
{
    uint64_t bits = encode(value, variable->descriptor, error);
    uint64_t address = *error ? 0 : writable_address(frame, &variable->location, error);
    /* A local slot holds a boolean, byte, char or short as an int. */
    size_t size = MAX(js_value_size(runtime, variable->descriptor, JS_PLAIN), sizeof(int32_t));
    if (!*error && js_write(runtime->target, address, &bits, size, error))
        js_frame_reload_registers(frame, address, &bits, size);
    runtime->has_been_assigned |= !*error;
    js_error_prefix(error, "cannot change %s", variable->name);
    return !*error;
}

bool js_assign_member(const struct js_object *object, size_t index, struct jitscope_value value,
                      js_error **error)
{
    const char *descriptor = js_class_member(object->class, index)->descriptor;
    uint64_t bits = encode(value, descriptor, error);
    if (object->eliminated)
        refuse(error, "the object was never allocated, and its parts may be shared");
    object->runtime->has_been_assigned |=
        !*error && js_class_member(object->class, index)->access & JS_ACCESS_FINAL;
    return !*error && js_write(object->runtime->target, js_member_address(object, index), &bits,
                               js_value_size(object->runtime, descriptor, JS_PLAIN), error);
}
