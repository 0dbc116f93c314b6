/* Who holds which lock, and who waits for whom. */
#pragma once

#include "model/runtime.h"

/* THREAD must have been identified and walked. */
void js_find_locks(struct js_runtime *runtime, struct jitscope_thread *thread);

/* Returns GPtrArrays of threads, in which each waits for the next and the last for the first. */
GPtrArray *js_find_deadlocks(const GPtrArray *threads);
