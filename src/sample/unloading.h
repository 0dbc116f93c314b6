/*
 * Keeps a history of the runtime's counters of unloading. It bounds what can have been freed
 * between two times. Any thread may call these functions.
 */
#pragma once

#include "model/runtime.h"

/* The steps that the counters have made since the history began. */
struct js_unloading_steps {
    int64_t code, cycles, classes;
    bool is_idle; /* no pass that frees code is in progress */
};

static inline bool js_are_same_steps(struct js_unloading_steps a, struct js_unloading_steps b)
{
    return a.code == b.code && a.cycles == b.cycles && a.classes == b.classes &&
           a.is_idle == b.is_idle;
}

/* Returns the earlier of two moments. */
static inline struct js_unloading_steps js_earlier_steps(struct js_unloading_steps a,
                                                         struct js_unloading_steps b)
{
    return a.code <= b.code && a.cycles <= b.cycles && a.classes <= b.classes ? a : b;
}

struct js_unloading {
    struct js_target *target;
    const struct js_sampling *sampling;
    GMutex mutex;
    GArray *periods; /* in each of which the counters did not change, oldest first */
    uint32_t values[JS_MAX_COUNTERS];
};

void js_unloading_init(struct js_unloading *unloading, struct js_target *target,
                       const struct js_sampling *sampling);
void js_unloading_clear(struct js_unloading *unloading);

/* Reads the counters. If they cannot be read, the result is only an upper bound. */
struct js_unloading_steps js_steps_now(struct js_unloading *unloading);

/* Lower and upper bounds of the steps at TIME, which is by g_get_monotonic_time(). */
struct js_unloading_steps js_steps_before(struct js_unloading *unloading, gint64 time);
struct js_unloading_steps js_steps_after(struct js_unloading *unloading, gint64 time);

/* Whether code, or if IS_METHOD a method, that was running at the steps RAN may be freed by SEEN.
 */
bool js_may_free(const struct js_unloading *unloading, bool is_method,
                 struct js_unloading_steps ran, struct js_unloading_steps seen);
