/*
 * Finds the sender (the caller) of a complete frame: one that is fully built and not yet being
 * removed. Mirrors the frame::sender_for_* functions in cpu/x86/frame_x86.cpp and
 * frame_x86.inline.hpp. STACK is the thread's memory, either as it is now or as a look-ahead
 * predicts it. Each function that fills CALLER returns false if the caller's pc is unknown.
 */
#pragma once

#include "arch/lookahead.h"
#include "hotspot/site.h"

bool hs_sender_for_compiled_frame(const struct hs_vm *vm, const struct js_lookahead *stack,
                                  const struct hs_pc_info *pc_info, uint64_t sp,
                                  struct js_registers *caller);
bool hs_sender_for_interpreter_frame(const struct hs_vm *vm, const struct js_lookahead *stack,
                                     uint64_t fp, struct js_registers *caller);
/* Works for any frame in which FP points at the caller's saved frame pointer. */
bool hs_sender_by_frame_pointer(const struct hs_vm *vm, const struct js_lookahead *stack,
                                uint64_t fp, struct js_registers *caller);

/* Returns the size in bytes of the complete frame of CODE at SP, including any stack repair. */
int64_t hs_frame_size(const struct hs_vm *vm, const struct js_lookahead *stack,
                      const struct hs_code *code, uint64_t sp);

/* Whether CALLER matches the sender of a complete, fixed-size frame of CODE at SP. */
bool hs_is_sender_of_complete_frame(const struct hs_vm *vm, const struct js_registers *caller,
                                    const struct hs_code *code, uint64_t sp);

/* Whether generated code could return to PC. */
bool hs_is_return_address(struct hs_vm *vm, uint64_t pc);
