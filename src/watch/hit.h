/* Walks the thread of a hit, so that its frames read like those of a pause. */
#pragma once

#include "watch/coverage.h"

/*
 * HANDLE is the thread's JavaThread. The result is in the current epoch. It has the callers too if
 * WANTS_STACK, or if they are needed to read the variables.
 */
struct jitscope_thread *js_walk_hit(struct js_walker *walker, const struct js_hit *hit, int tid,
                                    uint64_t handle, bool wants_stack);
