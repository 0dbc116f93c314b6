/*
 * The cpu-clock events of a process: one for each thread and each processor that it may run on.
 *
 * An event first fires after a whole period, so a thread that runs for less would never be seen.
 * Each therefore starts with a short period, which doubles up to the one that was asked for. An
 * inherited event's period cannot be changed, so each new thread is attached by itself.
 */
#pragma once

#include "sample/rings.h"

struct js_timers {
    int pid;
    int64_t asked_period;     /* in nanoseconds, as are the next four */
    int64_t period, shortest; /* of the events, which the kernel's rate limit may make longer */
    int64_t weighed;          /* the time that all samples so far stand for */
    int64_t shared_remainder; /* of young threads' time, short of a whole period */
    struct perf_event_attr attributes;
    struct js_rings rings;
    GHashTable *threads; /* by tid */
    bool has_started;
};

/* ATTRIBUTES say what a sample holds. They gain exclude_kernel if we may not see the kernel. */
bool js_timers_start(struct js_timers *timers, int pid, int64_t period,
                     struct perf_event_attr attributes, js_error **error);
void js_timers_clear(struct js_timers *timers);

/* It is no error if TID is attached already, or has ended. */
bool js_timers_attach(struct js_timers *timers, int tid, js_error **error);
/* Attaches the threads that are new, and appends to ENDED the tid of each that has gone. */
bool js_timers_catch_up(struct js_timers *timers, GArray *ended, js_error **error);

/* The number of periods that a sample of TID on CPU counts for. Call it once for each. */
int64_t js_timers_count(struct js_timers *timers, int tid, int cpu);
/* TOTAL is the thread's CPU time since it was attached. Returns the part that no sample has. */
int64_t js_timers_detach(struct js_timers *timers, int tid, int64_t *total);
