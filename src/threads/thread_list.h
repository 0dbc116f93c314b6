/* Lists threads, by matching the runtime's threads with the kernel's. */
#pragma once

#include "model/runtime.h"

/* Appends jitscope_threads, with any crashed thread first. OPTIONS is a set of jitscope_option. */
bool js_list_threads(struct js_runtime *runtime, unsigned options, GPtrArray *threads,
                     js_error **error);

/* These two fill in each thread's name and state. */
void js_identify_thread(struct js_runtime *runtime, struct jitscope_thread *thread);
void js_identify_threads(struct js_runtime *runtime, const GPtrArray *threads);

/* Prefetches the stacks of a batch of THREADS, from index FIRST on. Returns the next index. */
guint js_prefetch_stacks(struct js_target *target, const GPtrArray *threads, guint first);
