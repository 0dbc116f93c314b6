/*
 * Keeps blocked threads out of a pause. Most threads of a large JVM are blocked in a wait, and
 * stopping one with ptrace wakes it twice, which costs more than walking it. So they are walked
 * while the JVM runs. Such a walk is used only if the kernel's schedstat shows that the thread has
 * not run since before the walk.
 */
#pragma once

#include "walk/walker.h"

typedef struct js_blocked_threads js_blocked_threads;

/* Returns the set of tids of a live process's blocked threads, or nullptr if it cannot tell. */
GHashTable *js_blocked_tids(struct js_runtime *runtime);

/* Returns nullptr if this method is unavailable, or no quicker than stopping every thread. */
js_blocked_threads *js_blocked_threads_find(struct js_runtime *runtime);
void js_blocked_threads_free(js_blocked_threads *blocked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_blocked_threads, js_blocked_threads_free)

void js_blocked_threads_walk(js_blocked_threads *blocked, struct js_walker *walker,
                             unsigned options);
/* The set of tids of the threads in BLOCKED that are not known to have run. */
GHashTable *js_blocked_threads_tids(const js_blocked_threads *blocked);
/*
 * THREADS were listed during the pause. Gives each one that is still blocked the stack trace from
 * js_blocked_threads_walk(), unless that trace is incomplete or depends on the heap.
 */
void js_blocked_threads_share_traces(js_blocked_threads *blocked, const GPtrArray *threads);
/*
 * Whether all the threads that were left out of the pause have stayed blocked. A thread that has
 * run is removed from BLOCKED, so that the next pause stops it.
 */
bool js_blocked_threads_have_not_run(js_blocked_threads *blocked);
