/* The template interpreter's code and frames. */
#pragma once

#include "hotspot/site.h"

/* A slot that points into the stack. From JDK 21 on, some hold a count of words from FP instead. */
uint64_t hs_slot_pointer(const struct hs_vm *vm, struct js_target *stack, uint64_t fp,
                         enum hs_slot slot, js_error **error);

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
