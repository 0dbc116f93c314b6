/*
 * Compiled code describes its variables only at safepoints, and a running thread is rarely at one.
 * So such a thread is let run to its next safepoint, while the rest of the JVM stays paused.
 */
#pragma once

#include "walk/walker.h"

/*
 * Call this before the pause. The kernel takes several milliseconds to set the first breakpoint on
 * a machine, and is quick for a second after that.
 */
void js_prepare_breakpoints(struct js_runtime *runtime);

/*
 * Takes at most about 100 ms. Returns whether any of THREADS ran. Then all that was read in this
 * pause is out of date, and a thread may have started that is not stopped.
 */
bool js_run_to_safepoints(struct js_walker *walker, const GPtrArray *threads);
