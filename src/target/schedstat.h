/* Proves that threads have not run, by the scheduler's counts in /proc/PID/task/TID/schedstat. */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * Sets STAMPS[i] to a number that changes whenever thread TIDS[i] gets a CPU, leaves one, or is
 * running at a scheduler tick. A stamp is 0 if the thread has ended, or if the kernel lacks these
 * counts.
 */
void js_read_schedstats(int pid, const int *tids, uint64_t *stamps, size_t count);

/* Whether a scheduler tick must have occurred since TIME, a g_get_monotonic_time() value. */
bool js_has_ticked_since(gint64 time);
