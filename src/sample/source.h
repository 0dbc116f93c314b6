/* Where samples come from: the kernel's timer, or looking at every thread in turn. */
#pragma once

#include "profile/profile.h"
#include "sample/live_stacks.h"

/* CPU time that a thread used and that none of its samples stands for. It may be below zero. */
struct js_missed_time {
    int tid;
    int64_t nanoseconds;
    bool is_long_running;
};

struct js_batch {
    GArray *samples;
    GArray *missed;         /* js_missed_times in the kernel, where we may not sample */
    struct js_arena memory; /* of the samples' stacks */
    uint64_t lost;          /* periods for which there is no sample */
    const char *loss;       /* the label for those */
    gint64 since;           /* no sample was taken before */
    bool has_new_threads;
};

void js_batch_init(struct js_batch *batch);
void js_batch_reset(struct js_batch *batch);
void js_batch_clear(struct js_batch *batch);

struct js_source {
    /* Samples until DEADLINE of g_get_monotonic_time(), a signal, or a sample that cannot wait. */
    bool (*wait)(struct js_source *source, gint64 deadline, js_error **error);
    /* Replaces BATCH by all samples so far. After the last call there are no more. */
    void (*collect)(struct js_source *source, struct js_batch *batch, bool is_last);
    /* No later sample will be older than this call, or repeat one that is. */
    void (*restart)(struct js_source *source);
    void (*destroy)(struct js_source *source);
};

/* A batch ends early once it is this large. */
constexpr size_t JS_FULL_BATCH = 16 << 20;

/* One way to take samples, and the kind of profile that it gives. */
struct js_source_type {
    struct js_profile_kind kind;
    bool samples_waiting_threads; /* so unmounted virtual threads belong in the profile too */
    /* PERIOD is in the unit of KIND. */
    struct js_source *(*open)(struct js_live_stacks *stacks, int64_t period, js_error **error);
};

extern const struct js_source_type js_cpu_source, js_wall_source;
