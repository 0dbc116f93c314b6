/* Where samples come from: the kernel's timer, or looking at every thread in turn. */
#pragma once

#include "target/target.h"

struct js_sample {
    int tid;
    bool is_repeat; /* the thread has not moved since its last sample, and the rest is not set */
    bool is_cut;    /* the stack goes on past the copy */
    uint64_t registers[JS_PC + 1];
    uint64_t unknown; /* a mask of those that could not be had */
    struct js_span stack;
    const uint64_t *kernel_pcs; /* innermost first */
    size_t kernel_depth;
};

struct js_batch {
    GArray *samples;
    struct js_arena memory; /* of their stacks */
    uint64_t lost;
    gint64 since;           /* none was taken before */
    GHashTable *stack_ends; /* by tid, from earlier batches: no more has to be copied. Or 0 */
};

struct js_source {
    /* Adds to BATCH until DEADLINE, of g_get_monotonic_time(), or until a signal comes. */
    bool (*take)(struct js_source *source, struct js_batch *batch, gint64 deadline,
                 js_error **error);
    /* No later sample will be older than this call, or repeat one that is. */
    void (*restart)(struct js_source *source, struct js_batch *batch);
    void (*destroy)(struct js_source *source);
};

/* A batch ends early once it is this large. */
enum { JS_FULL_BATCH = 16 << 20 };

/* PERIOD is in nanoseconds: of a thread's time on a processor, or of the clock on the wall. */
struct js_source *js_cpu_source_open(struct js_target *target, int64_t period, js_error **error);
struct js_source *js_wall_source_open(struct js_target *target, int64_t period);
