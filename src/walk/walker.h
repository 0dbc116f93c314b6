/* The one stack walker: generated code by its runtime, native code by libunwind. */
#pragma once

#include "model/runtime.h"

enum {
    JS_MAX_FRAMES = 4 * 1000 * 1000,
    /* A thread option: where generated code returns to native code, recover all its registers. */
    JS_FOR_DEBUGGER = 1 << 16,
};

struct js_walker {
    struct js_runtime *runtime;
    struct js_native_unwinder *native; /* NULL until needed */
    GArray *scratch;
};

void js_walker_init(struct js_walker *walker, struct js_runtime *runtime);
void js_walker_forget(struct js_walker *walker);
void js_walker_clear(struct js_walker *walker);

void js_walk_thread(struct js_walker *walker, struct jitscope_thread *thread);

/* Walks THREAD from one of its frames, and stops once it is back in native code. */
void js_walk_segment(struct js_walker *walker, struct jitscope_thread *thread,
                     const struct js_registers *registers, enum js_arrival arrival);
