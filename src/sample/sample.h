/* One thread at one moment, as a source hands it over. */
#pragma once

#include "model/stack.h"
#include "target/target.h"

enum js_sample_kind {
    JS_SAMPLE_STACK,     /* registers, and a copy of the stack */
    JS_SAMPLE_REPEAT,    /* the thread has not moved since its last sample */
    JS_SAMPLE_CALL,      /* only the Java stack of a thread that is running native or kernel code */
    JS_SAMPLE_UNMOUNTED, /* a virtual thread, whose frames are read from the heap */
};

struct js_sample {
    enum js_sample_kind kind;
    int tid;
    uint64_t count;  /* the periods that it stands for */
    gint64 time;     /* of g_get_monotonic_time() */
    uint64_t handle; /* the runtime's record of the thread, an unmounted one's object, or 0 */
    bool is_cut;     /* the stack goes on past the copy */
    uint64_t registers[JS_MAX_GENERAL_REGISTERS];
    js_register_set known; /* of those */
    struct js_span stack;
    /* The way to the Java frames, should the native ones not lead there. */
    struct js_anchor anchor;
    struct js_span java_stack;
    const char *kernel_name;    /* of a thread that may end before it is named; or nullptr */
    const uint64_t *kernel_pcs; /* innermost first */
    size_t kernel_depth;
};
