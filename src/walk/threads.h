/* Joins the runtime's threads with the kernel's. */
#pragma once

#include "model/runtime.h"

/* OPTIONS is a set of jitscope_option. Appends jitscope_threads, one that crashed first. */
bool js_list_threads(struct js_runtime *runtime, unsigned options, GPtrArray *threads,
                     js_error **error);

/* These fill in the name and state. */
void js_identify_thread(struct js_runtime *runtime, struct jitscope_thread *thread);
void js_identify_threads(struct js_runtime *runtime, const GPtrArray *threads);

/* Fetches the stacks of some THREADS, from index FIRST on. Returns the index where it left off. */
guint js_prefetch_stacks(struct js_target *target, const GPtrArray *threads, guint first);

/* The function, stub or method that FRAME is in, or nullptr. */
const char *js_frame_symbol(struct js_runtime *runtime, const struct jitscope_frame *frame);
/* The file that a native frame's code is from, or nullptr. */
const char *js_frame_library(struct js_target *target, const struct js_frame *frame);
/* Its pc as that file has it, which is what addr2line takes. 0 if unknown. */
uint64_t js_frame_offset(struct js_target *target, const struct js_frame *frame);
