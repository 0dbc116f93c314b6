/* Saves the frames of a finished walk as the thread's stack trace. */
#pragma once

#include "model/epoch.h"
#include "model/stack.h"

/* Copies FRAMES into EPOCH. Threads with JS_NAMES_ONLY and equal frames share one copy. */
void js_stack_trace_save(struct js_epoch *epoch, struct jitscope_thread *thread,
                         const struct js_frame *frames, size_t count);

/* The number of frames, with the inlined ones, of all threads that were saved in EPOCH. */
size_t js_saved_frame_count(struct js_epoch *epoch);
