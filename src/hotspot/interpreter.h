/*
 * Decodes the template interpreter's code and frames. Mirrors InterpreterCodelet in
 * interpreter/interpreter.hpp, and the frame layout in cpu/x86/frame_x86.hpp.
 */
#pragma once

#include "hotspot/site.h"

/*
 * Reads a slot that points into the stack, and returns the address. In stack chunks, and from JDK
 * 21 on in some slots on the stack too, the slot holds a number of words from FP instead.
 */
uint64_t hs_slot_pointer(const struct hs_vm *vm, struct js_target *stack, uint64_t fp,
                         enum hs_slot slot, js_error **error);

enum hs_codelet_kind { HS_BYTECODE_CODELET, HS_METHOD_ENTRY_CODELET, HS_RETURN_CODELET };

/* The code for one bytecode, or for one kind of entry or return. */
struct hs_codelet {
    struct js_range range;
    enum hs_codelet_kind kind;
    const char *name;
    int opcode; /* negative if the codelet is not for a bytecode */
};

const GArray *hs_codelets(struct hs_vm *vm, js_error **error);
const struct hs_codelet *hs_codelet_at(struct hs_vm *vm, uint64_t pc, js_error **error);
enum hs_codelet_kind hs_codelet_kind(struct hs_vm *vm, uint64_t pc, js_error **error);

/*
 * Fills FRAME from the complete interpreted frame in REGISTERS. LIVE_BCP is the bytecode
 * pointer that a running thread holds in a register, or 0. It overrides the pointer saved in the
 * frame, but only if it points into the frame's method.
 */
bool hs_read_interpreter_frame(struct hs_vm *vm, struct js_registers *registers, uint64_t live_bcp,
                               struct js_frame *frame, js_error **error);

bool hs_interpreter_monitors(struct js_runtime *runtime, const struct js_frame *frame,
                             GArray *monitors, js_error **error);
