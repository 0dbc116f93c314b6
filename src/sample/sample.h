/* A sample is the state of one thread at one moment, as a source delivers it. */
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
    uint64_t count; /* the periods that it stands for */
    gint64 time;    /* by g_get_monotonic_time() */
    /* The runtime's record of the thread, or 0. In a JS_SAMPLE_UNMOUNTED, the Thread object. */
    uint64_t handle;
    bool is_cut; /* the stack goes on past the copy */
    uint64_t registers[JS_MAX_GENERAL_REGISTERS];
    js_register_set known; /* which of REGISTERS are valid */
    struct js_span stack;
    /* These two lead to the Java frames if the native frames cannot be unwound. */
    struct js_anchor anchor;
    struct js_span java_stack;
    const char *kernel_name;    /* the thread's comm, in case it ends before decoding; or nullptr */
    const uint64_t *kernel_pcs; /* innermost first */
    size_t kernel_depth;
};
