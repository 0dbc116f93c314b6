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
