/* The template interpreter's code and frames. */
#pragma once

#include "hotspot/site.h"

/* The words of a frame, from its frame pointer. Those from HS_SLOT_LOCALS down are JDK 8's. */
enum hs_interpreter_slot {
    HS_SLOT_RETURN_ADDRESS = 1,
    HS_SLOT_SAVED_FP = 0,
    HS_SLOT_SENDER_SP = -1,
    HS_SLOT_METHOD = -3,
    HS_SLOT_LOCALS = -6,
    HS_SLOT_BYTECODE = -7,
    HS_SLOT_MONITORS = -8, /* the last of the fixed ones */
};

static inline uint64_t hs_slot_address(const struct hs_vm *vm, uint64_t fp,
                                       enum hs_interpreter_slot slot)
{
    int64_t words = slot - (slot <= HS_SLOT_LOCALS ? vm->layout.rules.interpreter_mirror_words : 0);
    return fp + words * JS_WORD;
}

/* A slot that points into the stack. From JDK 21 on, some hold a count of words from FP instead. */
uint64_t hs_slot_pointer(const struct hs_vm *vm, struct js_target *stack, uint64_t fp,
                         enum hs_interpreter_slot slot, js_error **error);

enum hs_codelet_kind { HS_BYTECODE_CODELET, HS_METHOD_ENTRY_CODELET, HS_RETURN_CODELET };

/* The code for one bytecode, or for one kind of entry or return. */
struct hs_codelet {
    struct js_range range;
    enum hs_codelet_kind kind;
    const char *name;
    int opcode; /* negative if it is not for a bytecode */
};

const GArray *hs_codelets(struct hs_vm *vm, js_error **error);
const struct hs_codelet *hs_codelet_at(struct hs_vm *vm, uint64_t pc, js_error **error);
enum hs_codelet_kind hs_codelet_kind(struct hs_vm *vm, uint64_t pc, js_error **error);

/*
 * Fills FRAME for the whole interpreter frame in REGISTERS. LIVE_BYTECODE is what a running thread
 * holds in a register, or 0; it counts only if it is in the frame's method.
 */
bool hs_read_interpreter_frame(struct hs_vm *vm, struct js_registers *registers,
                               uint64_t live_bytecode, struct js_frame *frame, js_error **error);

bool hs_interpreter_monitors(struct js_runtime *runtime, const struct js_frame *frame,
                             GArray *monitors, js_error **error);
