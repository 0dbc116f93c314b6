/*
 * Steers a stopped thread into the interpreter, where every variable has a home. Each change puts
 * the thread where the VM could have sent it, so it is valid even if jitscope dies right after it.
 * A file steering_NAME.c has these functions for the CPU that jitscope runs on.
 */
#pragma once

#include "hotspot/blob.h"

/* Returns argument INDEX, 0 or 1, of the C++ function that is being entered or called. */
uint64_t hs_native_argument(const struct js_registers *registers, int index);

/*
 * If the interpreter has just read an opcode in order to run it, returns its address. Otherwise
 * returns 0: the interpreter also peeks at the next opcode, and reads one again after a safepoint.
 */
uint64_t hs_dispatched_opcode(struct hs_vm *vm, const struct js_registers *registers);
/* Whether the interpreter has a shortcut for the linked METHOD, which reads none of its bytecode.
 */
bool hs_has_fast_entry(const struct hs_vm *vm, uint64_t method);
/* Returns the interpreter's bytecode pointer. It may not have advanced to the next opcode yet. */
uint64_t hs_bytecode_pointer(const struct js_registers *registers);

/*
 * Returns the c2i adapter, through which compiled code calls METHOD in the interpreter. Returns 0
 * if it is not found, as while the method's code is being replaced.
 */
uint64_t hs_interpreter_adapter(struct hs_vm *vm, uint64_t method);

/* At the verified entry of METHOD's code, makes this one call run in the interpreter. */
void hs_divert_call(struct js_registers *registers, uint64_t method, uint64_t adapter);
/* At hs_hooks.osr_lookup, makes the loop stay in the interpreter for now. */
void hs_refuse_osr(struct hs_vm *vm, struct js_registers *registers);

/* Whether a call that returns to PC is the only way to get there. */
bool hs_is_reached_only_by_return(struct hs_vm *vm, uint64_t pc);
/*
 * At a poll in CODE, or just after a return to it, makes the VM deoptimize this one frame. The only
 * write is to the frame's slot for its original pc, which nothing else uses.
 */
bool hs_deoptimize_frame(struct hs_vm *vm, const struct hs_code *code,
                         struct js_registers *registers, js_error **error);
