/* The frames of a virtual thread that are saved in the heap, in a chain of stack chunks. */
#pragma once

#include "hotspot/blob.h"

/* Whether PC stands in for the return to a frame that is still in the heap. */
bool hs_is_return_barrier(struct hs_vm *vm, const struct hs_code *code, uint64_t pc);
/* Moves WALK from a return barrier to the frame that it stands for. */
bool hs_enter_frozen_frames(struct hs_vm *vm, struct js_walk *walk, js_error **error);

bool hs_begin_virtual(struct js_runtime *runtime, struct js_walk *walk, js_error **error);

/* Sets what FRAME has from being in a chunk, if it is in one. */
void hs_mark_frozen_frame(const struct js_walk *walk, struct js_frame *frame);
/* WALK has left FRAME as if on a stack. Corrects that for the chunk, or moves past its end. */
bool hs_next_frozen_frame(struct hs_vm *vm, struct js_walk *walk, const struct js_frame *frame,
                          js_error **error);

/* The continuation that has frames on THREAD's own stack and is inside no other, or 0. */
uint64_t hs_outermost_continuation(struct hs_vm *vm, const struct jitscope_thread *thread,
                                   js_error **error);
/* Sets WALK's gap if FRAME, the innermost that runs Java code, is mounting or unmounting one. */
void hs_check_freeze_or_thaw(struct js_walk *walk, const struct js_frame *frame);
