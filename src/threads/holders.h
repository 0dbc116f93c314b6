/* Finds the threads that each waiting thread waits for, and the deadlocks among them. */
#pragma once

#include "walk/walker.h"

/*
 * Fills in the holders of each thread in CHOSEN, and then those of the holders. The search covers
 * ALL, whose threads must have been identified, and the unmounted virtual threads if needed. If
 * CHOSEN is all of ALL, it gains each unmounted virtual thread that is in a deadlock.
 */
void js_find_holders(struct js_walker *walker, const GPtrArray *all, GPtrArray *chosen);

/* Returns the cycles. Each is a GPtrArray of threads, in which every thread waits for the next. */
GPtrArray *js_find_deadlocks(const GPtrArray *threads);
