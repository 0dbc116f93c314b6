/* The one stack walker: it asks the runtime about generated code, and native.c about the rest. */
#pragma once

#include "walk/native.h"

constexpr int JS_MAX_FRAMES = 4 * 1000 * 1000;
constexpr int JS_MAX_FRAMES_IN_ALL = 20 * 1000 * 1000;

struct js_walker {
    struct js_runtime *runtime;
    struct js_native_unwinder *native;
    GArray *scratch;          /* js_frames of the walk in progress */
    struct js_target *sample; /* nullptr until a sample is walked */
};

void js_walker_init(struct js_walker *walker, struct js_runtime *runtime);
void js_walker_clear(struct js_walker *walker);

void js_walk_thread(struct js_walker *walker, struct jitscope_thread *thread);

/* Walks THREAD from one of its frames, and stops once it is back in native code. */
void js_walk_segment(struct js_walker *walker, struct jitscope_thread *thread,
                     const struct js_registers *registers, enum js_arrival arrival);

struct js_sample_walk {
    const struct js_frame *frames; /* good until the next walk */
    size_t count;
    enum jitscope_error_code failure; /* 0 if it reached the root */
    uint64_t last_pc;                 /* at which it failed */
    uint64_t return_barrier;          /* as in js_walk */
    bool is_at_end;                   /* of the copy */
};

typedef bool js_frame_test(const struct js_frame *frame, void *context);

/* A walk starts from the registers, from the anchor, or from an unmounted virtual thread's object.
 */
struct js_sample_start {
    const uint64_t *registers; /* by number, or nullptr */
    js_register_set known;     /* of those */
    struct js_anchor anchor;
    uint64_t object, handle; /* as in jitscope_thread */
    struct js_span stack;    /* a copy */
    bool is_cut;             /* the stack goes on past it */
    bool is_stale;
};

/* Walks up to the first frame that IS_LAST, which may be nullptr. */
struct js_sample_walk js_walk_sample(struct js_walker *walker, const struct js_sample_start *start,
                                     js_frame_test *is_last, void *context);
