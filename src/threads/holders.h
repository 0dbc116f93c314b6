/* Finds the threads that each waiting thread waits for, and the deadlocks among them. */
#pragma once

#include "walk/walker.h"

/*
 * Fills in the holders of each thread in CHOSEN, and then those of the holders. The search covers
 * ALL, whose threads must have been identified, and the unmounted virtual threads if needed. If
 * CHOSEN is all of ALL, it gains each unmounted virtual thread that is in a deadlock. With
 * STARTS_AT_VIRTUAL, that includes deadlocks for which no thread of CHOSEN waits. After a failure,
 * only holders that are virtual threads may be missing.
 */
bool js_find_holders(struct js_walker *walker, const GPtrArray *all, GPtrArray *chosen,
                     bool starts_at_virtual, js_error **error);

/*
 * Searches a running JVM for deadlocks among unmounted virtual threads, so that a pause need not
 * wait for a million of them to be read. A deadlock stays as it is, so only a collection can hide
 * it from this search. The search then fails.
 */
bool js_has_virtual_deadlock(struct js_walker *walker, js_error **error);

/* Returns the cycles. Each is a GPtrArray of threads, in which every thread waits for the next. */
GPtrArray *js_find_deadlocks(const GPtrArray *threads);
