/*
 * How each kind of whole frame leads to its caller. STACK is the thread's memory, either as it is
 * or as a look-ahead expects it to be. Each returns false if the caller's pc is unknown.
 */
#pragma once

#include "arch/lookahead.h"
#include "hotspot/site.h"

bool hs_sender_for_compiled_frame(const struct hs_vm *vm, const struct js_lookahead *stack,
                                  const struct hs_pc_info *pc_info, uint64_t sp,
                                  struct js_registers *caller);
bool hs_sender_for_interpreter_frame(const struct hs_vm *vm, const struct js_lookahead *stack,
                                     uint64_t fp, struct js_registers *caller);
/* For any frame that links the frame pointer. */
bool hs_sender_by_frame_pointer(const struct hs_vm *vm, const struct js_lookahead *stack,
                                uint64_t fp, struct js_registers *caller);

/* The size of the whole frame of CODE at SP. */
int64_t hs_frame_size(const struct hs_vm *vm, const struct js_lookahead *stack,
                      const struct hs_code *code, uint64_t sp);

/* Whether CALLER is where CODE's fixed frame would have it, were that whole and at SP. */
bool hs_is_sender_of_complete_frame(const struct hs_vm *vm, const struct js_registers *caller,
                                    const struct hs_code *code, uint64_t sp);

/* Whether generated code could return to PC. */
bool hs_is_return_address(struct hs_vm *vm, uint64_t pc);
