/*
 * The cpu-clock events of a process: one for each thread and each processor that it may run on.
 *
 * An event first fires after a whole period, so a thread that runs for less would never be sampled.
 * Each event therefore starts with a short period, which doubles up to the requested one. An
 * inherited event's period cannot be changed, so each new thread is attached separately.
 */
#pragma once

#include "sample/rings.h"

struct js_timers {
    int pid;
    int64_t requested_period;       /* in nanoseconds, as are the next four */
    int64_t period, initial_period; /* of the events; the kernel's rate limit may raise them */
    int64_t sampled_time;           /* the time that all samples so far stand for */
    int64_t shared_remainder;       /* young threads' pooled time, short of a whole period */
    struct perf_event_attr attributes;
    struct js_rings rings;
    GHashTable *threads; /* by tid */
    bool has_started;
};

/* ATTRIBUTES say what a sample holds. exclude_kernel is added if we may not sample the kernel. */
bool js_timers_start(struct js_timers *timers, int pid, int64_t period,
                     struct perf_event_attr attributes, js_error **error);
void js_timers_clear(struct js_timers *timers);

/* It is no error if TID is attached already, or has ended. */
bool js_timers_attach(struct js_timers *timers, int tid, js_error **error);
/* Attaches each new thread, and appends to ENDED the tid of each thread that has exited. */
bool js_timers_rescan(struct js_timers *timers, GArray *ended, js_error **error);

/* Returns the number of periods that a sample of TID on CPU counts for. Call it once per sample. */
int64_t js_timers_count(struct js_timers *timers, int tid, int cpu);
/*
 * Closes TID's events, and sets TOTAL to its CPU time since it was attached. Returns how much of
 * that time no sample stands for.
 */
int64_t js_timers_detach(struct js_timers *timers, int tid, int64_t *total);
