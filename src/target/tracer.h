/* Stops the threads of a process with ptrace, so that they resume even if jitscope is killed. */
#pragma once

#include "arch/registers.h"
#include "target/hardware_breakpoint.h"

struct js_tracer;

/*
 * The rules for which threads to stop. A thread in a system call that a stop would disturb is left
 * in that call, and only its pc and stack pointer are known.
 */
struct js_stop_rules {
    GHashTable *spared; /* a set of tids to leave alone, or nullptr */
    /*
     * A set of tids, or nullptr. These threads were just seen in a wait that a stop cannot disturb,
     * so their system calls are not inspected.
     */
    GHashTable *waiting;
    /* Optional. Whether the code that made such a call retries it, so that a stop is safe. */
    bool (*retries_call)(void *context, uint64_t pc, uint64_t sp);
    void *context;
};

/* Until the tracer is released, the terminal cannot suspend the calling thread. */
struct js_tracer *js_tracer_create(int pid, js_error **error);
/* Detaches from every thread, and frees TRACER. */
void js_tracer_release(struct js_tracer *tracer);

bool js_tracer_stop_all(struct js_tracer *tracer, const struct js_stop_rules *rules,
                        js_error **error);
/*
 * Stops thread TID, or with 0 each thread, if it was left in a system call and has run since.
 * Returns whether any had run.
 */
bool js_tracer_stop_woken(struct js_tracer *tracer, int tid);

/* A stopped thread, and the pcs at which it should stop again. Unused pcs are 0. */
struct js_run {
    int tid;
    uint64_t pcs[JS_DEBUG_REGISTERS];
};

/*
 * Lets each thread of RUNS, an array of js_runs, run until it reaches one of its pcs, or for about
 * half a millisecond. Without hardware breakpoints, a thread runs only for a moment. A thread may
 * wait for a CPU until DEADLINE, a g_get_monotonic_time() value.
 */
void js_tracer_run_on(struct js_tracer *tracer, const GArray *runs, gint64 deadline);

void js_tracer_threads(const struct js_tracer *tracer, GArray *tids);
bool js_tracer_registers(const struct js_tracer *tracer, int tid, struct js_registers *registers,
                         js_error **error);
/* NUMBER is a general register. */
bool js_tracer_write_register(struct js_tracer *tracer, int tid, int number, uint64_t value,
                              js_error **error);

typedef void js_thread_visitor(int tid, const struct js_registers *registers, void *context);

/*
 * Calls VISITOR, on the tracing thread, for each of the ints in TIDS, and stops each thread only
 * for its own visit. A thread that leaves a system call during its visit is visited again, and the
 * second visit counts. A thread is skipped if it has ended, if another jitscope is tracing it, or
 * if it does not stop within half a second.
 */
bool js_visit_threads(int pid, const GArray *tids, js_thread_visitor *visitor, void *context,
                      js_error **error);
