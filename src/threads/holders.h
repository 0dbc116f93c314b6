/* Which thread each one waits for, and the deadlocks that follow from that. */
#pragma once

#include "walk/walker.h"

/*
 * Fills in the holders of each of CHOSEN, and of those holders in turn. They are looked for among
 * ALL, which are identified, and if need be among the virtual threads.
 */
void js_find_holders(struct js_walker *walker, const GPtrArray *all, const GPtrArray *chosen);

/* Returns GPtrArrays of threads, in which each waits for the next and the last for the first. */
GPtrArray *js_find_deadlocks(const GPtrArray *threads);
