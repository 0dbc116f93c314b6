/*
 * Most threads of a large JVM are asleep in a wait. Stopping one wakes it twice, which costs more
 * than walking it. So they are walked while the JVM runs, and left out of the pause, and what was
 * read of one counts only if it has not run all the while, by the kernel's count.
 */
#pragma once

#include "walk/walker.h"

typedef struct js_blocked_threads js_blocked_threads;

/* The set of tids of a running process's threads that are in a wait. nullptr if it cannot tell. */
GHashTable *js_blocked_tids(struct js_runtime *runtime);

/* nullptr if it would be no quicker than stopping every thread. */
js_blocked_threads *js_blocked_threads_find(struct js_runtime *runtime);
void js_blocked_threads_free(js_blocked_threads *blocked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_blocked_threads, js_blocked_threads_free)

void js_blocked_threads_walk(js_blocked_threads *blocked, struct js_walker *walker,
                             unsigned options);
/* The set of those that are not known to have woken. */
GHashTable *js_blocked_threads_tids(const js_blocked_threads *blocked);
/* Gives each of THREADS, which were listed during the pause, the walk that was made for it. */
void js_blocked_threads_share_traces(js_blocked_threads *blocked, const GPtrArray *threads);
/* Whether none has woken since js_blocked_threads_tids(). Any that has is no longer among them. */
bool js_blocked_threads_have_not_run(js_blocked_threads *blocked);
