/* Runs a watch: it applies the policy of coverage.h to a live process, through tracees.h. */
#pragma once

#include <stdatomic.h>

#include "walk/walker.h"
#include "watch/messages.h"
#include "watch/place.h"

struct js_watch_request {
    struct js_walker *walker;
    struct js_location_spec spec;
    bool wants_stack;
    struct js_messages messages;

    /* Called once, when no hit will be missed any more. */
    void (*on_start)(void *context);
    /* THREAD is walked, and stays stopped during the call. Returns whether to go on watching. */
    bool (*on_hit)(void *context, struct jitscope_thread *thread);
    /* Called after each stop, once the thread runs again. */
    void (*on_resume)(void *context);
    void *context;

    atomic_bool must_stop; /* any thread may set this */
};

/* Watches until the end. The calling thread must be one of its own, which then exits. */
bool js_run_watch(struct js_watch_request *request, js_error **error);
