/*
 * Reads from a running thread what its sample lacks, before it changes. All but the first three
 * functions decode nothing, so that a source's own thread may call them.
 */
#pragma once

#include "model/runtime.h"
#include "sample/sample.h"

/* What is read this much later than a sample no longer counts as part of it. */
constexpr gint64 JS_FRESH_TIME = 10 * G_TIME_SPAN_MILLISECOND;

struct js_live_stacks {
    struct js_target *target;
    struct js_sampling sampling;
    struct js_range code[4]; /* the first of the runtime's code_ranges */
    bool wants_names;
    GMutex mutex;
    GHashTable *threads;             /* the Java ones, by the tid that we know them by */
    _Atomic uint64_t return_barrier; /* 0 until a sample has met it */
};

void js_live_stacks_init(struct js_live_stacks *stacks, struct js_runtime *runtime);
void js_live_stacks_clear(struct js_live_stacks *stacks);
/* Lists the JVM's threads again. */
void js_live_stacks_update(struct js_live_stacks *stacks, struct js_runtime *runtime);

/*
 * Moves SAMPLE's stack into MEMORY, and adds its anchor and the rest of a stack that is cut.
 * Returns whether it has frames in the heap, which must be decoded at once.
 */
bool js_complete_sample(struct js_live_stacks *stacks, struct js_sample *sample,
                        struct js_arena *memory);

/* Fills in SAMPLE's Java stack, if its thread stays in one call out of Java code meanwhile. */
bool js_sample_call(struct js_live_stacks *stacks, struct js_sample *sample,
                    struct js_arena *memory);
