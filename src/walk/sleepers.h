/*
 * Most threads of a large JVM are asleep in a wait. Stopping one wakes it twice, which costs more
 * than walking it. So they are walked while the JVM runs, and left out of the pause, and what was
 * read of one counts only if it has not run all the while, by the kernel's count.
 */
#pragma once

#include "walk/walker.h"

typedef struct js_sleepers js_sleepers;

/* The set of tids of a running process's threads that are in a wait. nullptr if it cannot tell. */
GHashTable *js_waiting_tids(struct js_runtime *runtime);

/* nullptr if it would be no quicker than stopping every thread. */
js_sleepers *js_sleepers_find(struct js_runtime *runtime);
void js_sleepers_free(js_sleepers *sleepers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_sleepers, js_sleepers_free)

void js_sleepers_walk(js_sleepers *sleepers, struct js_walker *walker, unsigned options);
/* The set of those that are not known to have woken. */
GHashTable *js_sleepers_tids(const js_sleepers *sleepers);
/* Gives each of THREADS, which were listed during the pause, the walk that was made for it. */
void js_sleepers_hand_over(js_sleepers *sleepers, const GPtrArray *threads);
/* Whether none has woken since js_sleepers_tids(). Any that has is no longer among them. */
bool js_sleepers_slept_on(js_sleepers *sleepers);
