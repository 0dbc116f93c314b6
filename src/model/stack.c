#include "model/stack.h"

#include <string.h>

void js_frame_save_registers(struct js_frame *frame, const struct js_registers *registers,
                             struct js_arena *arena)
{
    frame->pc = registers->value[JS_PC];
    frame->sp = registers->value[JS_SP];
    const struct jitscope_thread *thread = frame->thread;
    if (thread && (thread->sample || (thread->options & JS_NAMES_ONLY && !frame->depends_on_heap &&
                                      !js_frame_may_hold_monitors(frame))))
        return;
    frame->known = registers->known & ~(JS_REGISTER_BIT(JS_PC) | JS_REGISTER_BIT(JS_SP));
    struct js_saved_register *packed =
        js_arena_new(arena, struct js_saved_register, __builtin_popcountg(frame->known));
    frame->registers = packed;
    for (js_register_set left = frame->known; left; left &= left - 1) {
        int number = __builtin_ctzg(left);
        *packed++ =
            (struct js_saved_register){registers->value[number], registers->saved_at[number]};
    }
}

void js_frame_reload_registers(const struct js_frame *frame, uint64_t address, const void *bytes,
                               size_t size)
{
    for (int i = 0; i < __builtin_popcountg(frame->known); i++) {
        if (frame->registers[i].saved_at == address)
            memcpy(&frame->registers[i].value, bytes, size);
    }
}

bool js_frame_register(const struct js_frame *frame, int number, struct js_saved_register *saved)
{
    if (number == JS_PC || number == JS_SP)
        *saved = (struct js_saved_register){number == JS_PC ? frame->pc : frame->sp, 0};
    else if (frame->known & JS_REGISTER_BIT(number))
        *saved =
            frame->registers[__builtin_popcountg(frame->known & (JS_REGISTER_BIT(number) - 1))];
    else
        return false;
    return true;
}
