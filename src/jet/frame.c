#include "jet/frame.h"

#include "jet/access.h"

/* Only a call's arguments, and the registers that tracing saves, lie below a frame. */
constexpr int MAX_BELOW_FRAME = 1 << 16;

static uint64_t register_value(const struct jet_activation *activation, unsigned reg,
                               js_error **error)
{
    if (!(activation->frame->known & JET_BIT(reg)))
        js_fail(error, JITSCOPE_ERROR_UNREADABLE, "register %s was not saved",
                activation->method->cpu->names[reg]);
    return activation->frame->value[reg];
}

bool jet_activation_init(const jitscope_jet_method *method, const struct jitscope_jet_frame *frame,
                         const struct jet_point *point, struct jet_activation *activation,
                         js_error **error)
{
    const struct jet_cpu *cpu = method->cpu;
    *activation = (struct jet_activation){.method = method, .frame = frame};
    if (point)
        activation->point = *point;
    else if (!jet_find_point(method, frame->ip, frame->is_ip_past, &activation->point, error))
        return false;
    point = &activation->point;
    uint64_t sp = register_value(activation, cpu->sp, error);
    activation->base = register_value(activation, point->base_register, error) + point->base_offset;
    if (point->base_register == cpu->bp &&
        activation->base - method->block.size - sp > MAX_BELOW_FRAME)
        js_corrupt(
            error,
            "the frame is damaged: it has %d bytes, but %s is 0x%" PRIx64 " and %s is 0x%" PRIx64,
            method->block.size, cpu->names[cpu->sp], sp, cpu->names[cpu->bp], activation->base);
    return !*error;
}

struct jitscope_jet_place jet_load(const struct jet_activation *activation,
                                   struct jet_storage storage, size_t size, js_error **error)
{
    struct jitscope_jet_place place = {.reg = storage.reg};
    if (storage.reg == JITSCOPE_JET_NO_REGISTER) {
        place.address = activation->base + storage.offset;
        place.bits = activation->sample
                         ? js_read_unsigned(activation->sample, place.address, size, error)
                         : jet_read_unsigned(activation->method, place.address, size, error);
    } else {
        place.address = activation->frame->saved_at[storage.reg];
        place.bits = register_value(activation, storage.reg, error) & UINT64_MAX >> (64 - 8 * size);
    }
    return place;
}

bool jet_unwind(const struct jet_activation *activation, struct jitscope_jet_frame *caller,
                js_error **error)
{
    const jitscope_jet_method *method = activation->method;
    const struct jet_cpu *cpu = method->cpu;
    struct jitscope_jet_frame result = *activation->frame;
    uint32_t spilled = activation->point.base_register == cpu->bp ? method->block.saved_regs : 0;
    for (unsigned reg = 0; reg < cpu->general_count; reg++) {
        if (!(spilled & JET_BIT(reg)))
            continue;
        struct jitscope_jet_place saved =
            jet_load(activation, jet_in_frame(jet_spill_offset(method, reg)), cpu->word, error);
        result.value[reg] = saved.bits;
        result.saved_at[reg] = saved.address;
    }
    result.known = (result.known & cpu->callee_saved) | spilled | JET_BIT(cpu->sp);
    result.value[cpu->sp] = activation->base + cpu->word;
    result.saved_at[cpu->sp] = 0;
    result.ip = jet_load(activation, jet_in_frame(0), cpu->word, error).bits;
    result.is_ip_past = true;
    if (!*error)
        *caller = result;
    return !*error;
}

jitscope_error *jitscope_jet_unwind(const jitscope_jet_method *method,
                                    const struct jitscope_jet_frame *frame,
                                    struct jitscope_jet_frame *caller)
{
    js_error *error = nullptr;
    struct jet_activation activation;
    if (jet_activation_init(method, frame, nullptr, &activation, &error))
        jet_unwind(&activation, caller, &error);
    return error;
}

jitscope_error *jitscope_jet_handler_sp(const jitscope_jet_method *method,
                                        const struct jitscope_jet_frame *frame, uint64_t *sp)
{
    js_error *error = nullptr;
    struct jet_activation activation;
    if (jitscope_jet_is_overflow_area(method, frame->ip) || jet_is_frameless(method))
        js_fail(&error, JITSCOPE_ERROR_NOT_FOUND,
                "the method has no frame here, so an exception goes to its caller");
    else if (jet_activation_init(method, frame, nullptr, &activation, &error))
        *sp = activation.base - method->block.size;
    return error;
}
