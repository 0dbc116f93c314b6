#include "jet/access.h"

bool jet_read(const jitscope_jet_method *method, uint64_t address, void *buffer, size_t size,
              js_error **error)
{
    if (method->target)
        return js_read(method->target, address, buffer, size, error);
    if (!*error && method->callbacks.read(method->callbacks.context, address, buffer, size))
        return true;
    memset(buffer, 0, size);
    return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "cannot read 0x%" PRIx64, address);
}

uint64_t jet_read_unsigned(const jitscope_jet_method *method, uint64_t address, size_t size,
                           js_error **error)
{
    uint64_t value = 0;
    jet_read(method, address, &value, size, error);
    return value;
}

bool jet_decode(const jitscope_jet_method *method, uint64_t pc, struct jet_instruction *instruction,
                js_error **error)
{
    uint8_t bytes[JET_LONGEST_INSTRUCTION];
    size_t size = MIN(sizeof bytes, jet_code_end(method) - pc);
    if (jet_read(method, pc, bytes, size, error) &&
        jet_cpu_decode(method->cpu, bytes, size, pc, instruction))
        return true;
    js_corrupt(error, "there is no instruction at 0x%" PRIx64, pc);
    return false;
}

static bool fail_read_only(js_error **error)
{
    return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "only a live process can be changed");
}

bool jet_write(const jitscope_jet_method *method, uint64_t address, const void *bytes, size_t size,
               js_error **error)
{
    const struct jitscope_jet_target *callbacks = &method->callbacks;
    if (*error)
        return false;
    if (!callbacks->write)
        return method->target ? js_write(method->target, address, bytes, size, error)
                              : fail_read_only(error);
    if (method->target)
        js_target_drop_pages(method->target);
    return callbacks->write(callbacks->context, address, bytes, size) ||
           js_fail(error, JITSCOPE_ERROR_SYSTEM, "cannot write at 0x%" PRIx64, address);
}

static bool write_thread_register(struct js_target *target, const struct jitscope_jet_frame *frame,
                                  int reg, const char *name, uint64_t value, js_error **error)
{
    int number = js_register_by_name(target->arch, name);
    struct js_registers current;
    if (!target->ops->registers(target, frame->tid, &current, error))
        return false;
    if (current.value[number] != frame->value[reg])
        return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "a younger frame is using %s", name);
    return target->ops->write_register(target, frame->tid, number, value, error);
}

bool jet_write_register(const jitscope_jet_method *method, const struct jitscope_jet_frame *frame,
                        int reg, uint64_t value, js_error **error)
{
    const struct jitscope_jet_target *callbacks = &method->callbacks;
    const char *name = method->cpu->names[reg];
    if ((unsigned)reg >= method->cpu->general_count || (method->target && !frame->tid))
        return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "%s cannot be changed here", name);
    if (callbacks->write_register)
        return callbacks->write_register(callbacks->context, frame->tid, name, value) ||
               js_fail(error, JITSCOPE_ERROR_SYSTEM, "cannot change %s", name);
    return method->target && method->target->ops->write_register
               ? write_thread_register(method->target, frame, reg, name, value, error)
               : fail_read_only(error);
}
