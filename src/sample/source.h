/* The interface of a source of samples: perf events in cpu.c, or ptrace in wall.c. */
#pragma once

#include "profile/profile.h"
#include "sample/live_stacks.h"

/* CPU time that a thread used and that none of its samples stands for. It may be negative. */
struct js_missed_time {
    int tid;
    int64_t nanoseconds;
    bool is_long_running;
};

/* The samples that are collected and decoded together. */
struct js_batch {
    GArray *samples;
    GArray *missed;         /* js_missed_times, if we may not sample the kernel */
    struct js_arena memory; /* holds the samples' stack copies */
    uint64_t lost;          /* periods for which there is no sample */
    const char *loss;       /* the label under which LOST is counted */
    gint64 since;           /* no sample is older than this time */
    guint sighted;          /* the source has noted the code of this many samples */
    bool has_new_threads;
};

void js_batch_init(struct js_batch *batch);
void js_batch_reset(struct js_batch *batch);
void js_batch_clear(struct js_batch *batch);

struct js_source {
    /*
     * Takes samples until DEADLINE, a time of g_get_monotonic_time(). Returns early on a signal, or
     * if the batch must be decoded at once.
     */
    bool (*wait)(struct js_source *source, gint64 deadline, js_error **error);
    /*
     * Replaces BATCH by the samples since the previous call. IS_LAST also ends the sampling. Until
     * the next call, a source that has its own thread may still read BATCH.
     */
    void (*collect)(struct js_source *source, struct js_batch *batch, bool is_last);
    /* After this call, the source delivers no older sample, and no repeat of one. */
    void (*restart)(struct js_source *source);
    void (*destroy)(struct js_source *source);
};

/* A batch ends early once its stack copies take this many bytes. */
constexpr size_t JS_FULL_BATCH = 16 << 20;

/* One way to take samples, and the kind of profile that it gives. */
struct js_source_type {
    struct js_profile_kind kind;
    bool samples_waiting_threads; /* if so, unmounted virtual threads are sampled too */
    /* PERIOD is in the unit of KIND. */
    struct js_source *(*open)(struct js_live_stacks *stacks, int64_t period, js_error **error);
};

extern const struct js_source_type js_cpu_source, js_wall_source;
