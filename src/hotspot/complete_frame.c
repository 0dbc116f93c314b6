#include "hotspot/complete_frame.h"

#include "hotspot/code_cache.h"
#include "hotspot/continuation.h"
#include "hotspot/interpreter.h"
#include "target/module.h"

bool hs_sender_by_frame_pointer(const struct hs_vm *vm, const struct js_lookahead *stack,
                                uint64_t fp, struct js_registers *caller)
{
    caller->known = 0;
    js_registers_set(caller, JS_SP, hs_slot_address(vm, fp, HS_SLOT_FRAME_END));
    js_lookahead_load(stack, hs_slot_address(vm, fp, HS_SLOT_SAVED_FP), caller, JS_FP);
    return js_lookahead_load(stack, hs_slot_address(vm, fp, HS_SLOT_RETURN_ADDRESS), caller, JS_PC);
}

int64_t hs_frame_size(const struct hs_vm *vm, const struct js_lookahead *stack,
                      const struct hs_code *code, uint64_t sp)
{
    struct js_registers loaded;
    loaded.known = 0;
    if (!code->needs_stack_repair ||
        !js_lookahead_load(stack, sp + hs_stack_repair_offset(code), &loaded, JS_SP))
        return code->model.frame_size;
    return CLAMP((int64_t)(loaded.value[JS_SP] + vm->slots[HS_SLOT_FRAME_END] * JS_WORD),
                 code->model.frame_size, HS_MAX_FRAME_SIZE);
}

/*
 * Compiled code may use the frame pointer register for any value, but saves the caller's value in
 * the usual slot.
 */
bool hs_sender_for_compiled_frame(const struct hs_vm *vm, const struct js_lookahead *stack,
                                  const struct hs_pc_info *pc_info, uint64_t sp,
                                  struct js_registers *caller)
{
    uint64_t fp = hs_fp_of_frame(vm, sp + hs_frame_size(vm, stack, pc_info->code, sp));
    bool has_pc = hs_sender_by_frame_pointer(vm, stack, fp, caller);
    if (pc_info->code->may_not_save_fp)
        caller->known &= ~JS_REGISTER_BIT(JS_FP);
    for (size_t i = 0; i < pc_info->oop_map.saved_count; i++) {
        const struct hs_saved_register *saved = &pc_info->oop_map.saved[i];
        if (saved->number != JS_SP)
            js_lookahead_load(stack, sp + saved->offset, caller, saved->number);
    }
    return has_pc;
}

bool hs_is_sender_of_complete_frame(const struct hs_vm *vm, const struct js_registers *caller,
                                    const struct hs_code *code, uint64_t sp)
{
    uint64_t base = sp + code->model.frame_size;
    uint64_t fp = hs_fp_of_frame(vm, base);
    return js_registers_has(caller, JS_FP) && caller->value[JS_SP] == base &&
           caller->saved_at[JS_PC] == hs_slot_address(vm, fp, HS_SLOT_RETURN_ADDRESS) &&
           caller->saved_at[JS_FP] == hs_slot_address(vm, fp, HS_SLOT_SAVED_FP);
}

/*
 * The interpreter extends the caller's frame to hold the callee's locals, and saves the caller's
 * original sp in HS_SLOT_SENDER_SP.
 */
bool hs_sender_for_interpreter_frame(const struct hs_vm *vm, const struct js_lookahead *stack,
                                     uint64_t fp, struct js_registers *caller)
{
    return hs_sender_by_frame_pointer(vm, stack, fp, caller) &&
           js_lookahead_load(stack, hs_slot_address(vm, fp, HS_SLOT_SENDER_SP), caller, JS_SP);
}

bool hs_is_return_address(struct hs_vm *vm, uint64_t pc)
{
    g_autoptr(js_error) error = nullptr;
    if (!hs_owns(&vm->runtime, pc))
        return js_module_at(vm->target, pc) && JS_DECODE(vm->target, follows_call, pc);
    const struct hs_pc_info *pc_info = hs_pc_info_at(vm, pc, &error);
    if (!pc_info)
        return false;
    return pc_info->oop_map.is_present || hs_is_deopt_handler(pc_info->code, pc) ||
           pc_info->is_interpreter_return || JS_DECODE(vm->target, follows_call, pc) ||
           hs_is_return_barrier(vm, pc_info->code, pc);
}
