/* Turns the frames that a walk has found into the thread's lasting list of them. */
#pragma once

#include "model/stack.h"

GHashTable *js_stack_trace_set_create(void);
/* FRAMES holds js_frames. KNOWN is such a set, of the stacks that threads may share. */
void js_stack_trace_save(struct jitscope_thread *thread, const struct js_frame *frames,
                         size_t count, GHashTable *known, struct js_arena *arena);
