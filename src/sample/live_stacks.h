/*
 * Reads from a running thread what its sample lacks, before the thread changes it.
 * The last three functions decode nothing, so a source's own thread may call them.
 */
#pragma once

#include "sample/sample.h"
#include "sample/sightings.h"

/* Memory that is read more than this long after a sample is too new to be joined to it. */
constexpr gint64 JS_MAX_SAMPLE_AGE = 10 * G_TIME_SPAN_MILLISECOND;

struct js_live_stacks {
    const struct js_runtime *runtime;
    struct js_target *target;
    struct js_target *own_target; /* the same process, for the source's thread; or nullptr */
    struct js_sampling sampling;
    struct js_unloading unloading;
    struct js_sightings *sightings;
    struct js_range code[4]; /* the first few of the runtime's code_ranges */
    bool wants_names;
    GMutex mutex;                    /* guards THREADS */
    GHashTable *threads;             /* Java threads, by their tid in our pid namespace */
    _Atomic uint64_t return_barrier; /* as in js_walk; 0 until a walk has met it */
};

void js_live_stacks_init(struct js_live_stacks *stacks, struct js_runtime *runtime);
void js_live_stacks_clear(struct js_live_stacks *stacks);
/* Lists the JVM's threads again. */
void js_live_stacks_update(struct js_live_stacks *stacks, struct js_runtime *runtime);

/*
 * Copies SAMPLE's stack into MEMORY, reads the rest of it if it was cut, and adds the anchor.
 * Returns whether the thread has frames in the heap, which must be decoded at once.
 */
bool js_complete_sample(struct js_live_stacks *stacks, struct js_sample *sample,
                        struct js_arena *memory);

/*
 * Fills in SAMPLE's anchor and Java stack. Returns false unless the thread is in a call out of Java
 * code, with the same anchor before and after the copy.
 */
bool js_sample_call(struct js_live_stacks *stacks, struct js_sample *sample,
                    struct js_arena *memory);

/* Notes a sighting of each method that COUNT SAMPLES may have on their stacks. */
void js_sight_sampled_code(struct js_live_stacks *stacks, const struct js_sample *samples,
                           size_t count);
