/* Proves that threads have not run, by the scheduler's own counts. */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * Sets each of STAMPS to a number that changes whenever that thread of TIDS gets a CPU, leaves one,
 * or has one at a tick. It is 0 if the thread has ended, or if the kernel keeps no such counts.
 */
void js_read_schedstats(int pid, const int *tids, uint64_t *stamps, size_t count);

/* Whether a tick must have come since this time of g_get_monotonic_time(). */
bool js_has_ticked_since(gint64 time);
