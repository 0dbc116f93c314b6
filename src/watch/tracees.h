/*
 * Traces every thread of a process while it runs, and gives each one its hardware breakpoints. A
 * thread stops only for its own breakpoints and signals.
 *
 * One thread must make all these calls, and exit after the last. The kernel then detaches every
 * tracee without a stop, just as it does if jitscope is killed.
 */
#pragma once

#include "arch/arch.h"
#include "watch/plan.h"

struct js_tracee {
    int tid;
    void *data; /* the caller's */

    int descriptors[JS_DEBUG_REGISTERS]; /* -1 until needed */
    struct js_trap traps[JS_DEBUG_REGISTERS];
    int stop;            /* the si_status of the current stop, or 0 */
    bool was_served;     /* the next breakpoint signal has been dealt with */
    bool awaits_creator; /* it has stopped before its creator reported it */
    uint8_t note[JS_MAX_GENERAL_NOTE];
};

struct js_tracee_event {
    enum js_tracee_event_kind {
        JS_TRAPPED, /* at a breakpoint */
        JS_STOPPED, /* by js_tracee_interrupt(), or for no reason that matters */
        JS_STARTED, /* CREATED is a new thread, which has not run yet */
        JS_TICKED,  /* no thread is stopped */
        JS_PROCESS_ENDED,
    } kind;
    struct js_tracee *tracee, *created;
    struct js_registers registers; /* of a trapped or stopped tracee */
};

struct js_tracees;

/* FREE_DATA is for the data of each tracee. This installs a handler for one real-time signal. */
struct js_tracees *js_tracees_attach(int pid, GDestroyNotify free_data, js_error **error);
void js_tracees_free(struct js_tracees *tracees);
/* Returns the js_tracees, which stay valid until the next wait. */
GPtrArray *js_tracees_list(const struct js_tracees *tracees);

/* Makes each wait end within PERIOD microseconds. */
void js_tracees_set_tick(struct js_tracees *tracees, gint64 period);
void js_tracees_wait(struct js_tracees *tracees, struct js_tracee_event *event);
/* Lets EVENT's threads run on. Any changes to its registers are made in one step. */
void js_tracees_resume(const struct js_tracee_event *event);

void js_tracee_interrupt(const struct js_tracee *tracee);
/* A trap that is in both the old plan and PLAN is never off. A thread that has ended is no error.
 */
bool js_tracee_arm(struct js_tracee *tracee, const struct js_plan *plan, js_error **error);
