/*
 * Walks the frozen frames of a virtual thread, which are in a chain of stack chunks in the heap.
 * Mirrors oops/stackChunkOop.hpp, runtime/continuationEntry.hpp and
 * runtime/continuationFreezeThaw.cpp.
 */
#pragma once

#include "hotspot/blob.h"

/* Whether PC is the return barrier, the stub that replaces a return into a frozen frame. */
bool hs_is_return_barrier(struct hs_vm *vm, const struct hs_code *code, uint64_t pc);
/* Moves WALK from a return barrier to the top frozen frame. */
bool hs_enter_frozen_frames(struct hs_vm *vm, struct js_walk *walk, js_error **error);

bool hs_begin_virtual(struct js_runtime *runtime, struct js_walk *walk, js_error **error);

/* Sets FRAME's is_in_heap and has_field_references from the chunk that WALK is in, if any. */
void hs_mark_frozen_frame(const struct js_walk *walk, struct js_frame *frame);
/*
 * WALK has stepped out of FRAME as if FRAME were on a stack. Corrects the registers for the chunk's
 * relative pointers or, at the end of the chunk, moves on to the parent chunk.
 */
bool hs_next_frozen_frame(struct hs_vm *vm, struct js_walk *walk, const struct js_frame *frame,
                          js_error **error);

/* Returns the outermost Continuation object that is mounted on THREAD, or 0. */
uint64_t hs_outermost_continuation(struct hs_vm *vm, const struct jitscope_thread *thread,
                                   js_error **error);
/* Sets WALK's gap if FRAME, the innermost Java frame, is freezing or thawing a continuation. */
void hs_check_freeze_or_thaw(struct js_walk *walk, const struct js_frame *frame);
