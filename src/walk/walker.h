/*
 * The stack walker that the command, GDB and the profiler share. It asks the runtime to unwind
 * generated code, and native.c to unwind the rest.
 */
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

/* Fills THREAD->walked, unless THREAD has been walked. A failure sets THREAD->problem. */
void js_walk_thread(struct js_walker *walker, struct jitscope_thread *thread);

/*
 * Walks THREAD only as far as the caller of its top Java frame. Returns that Java frame, which its
 * caller follows in memory, or nullptr. Both are valid until the next walk.
 */
const struct js_frame *js_walk_top(struct js_walker *walker, struct jitscope_thread *thread);

/* Walks THREAD from the frame that has REGISTERS, up to the next native frame. */
void js_walk_segment(struct js_walker *walker, struct jitscope_thread *thread,
                     const struct js_registers *registers, enum js_arrival arrival);

struct js_sample_walk {
    const struct js_frame *frames; /* valid until the next walk */
    size_t count;
    enum jitscope_error_code failure; /* 0 if the walk reached the root */
    uint64_t last_pc;                 /* where the walk failed */
    uint64_t return_barrier;          /* as in js_walk */
    bool failed_at_end_of_copy;       /* it failed near the end of the copied stack */
    bool has_yielded;                 /* as in js_walk */
};

typedef bool js_frame_test(const struct js_frame *frame, void *context);

/*
 * Where the walk of a sample starts: at REGISTERS if there are any, or else at the unmounted
 * virtual thread OBJECT, or else at ANCHOR.
 */
struct js_sample_start {
    const uint64_t *registers; /* by number, or nullptr */
    js_register_set known;     /* which of those are set */
    struct js_anchor anchor;
    uint64_t object, handle; /* as in jitscope_thread */
    struct js_span stack;    /* the sample's copy */
    bool is_cut;             /* the stack goes on past the copy */
    bool is_stale;           /* as in jitscope_thread */
};

/* Walks a sample up to the first frame for which IS_LAST is true. IS_LAST may be nullptr. */
struct js_sample_walk js_walk_sample(struct js_walker *walker, const struct js_sample_start *start,
                                     js_frame_test *is_last, void *context);
