/* Holds the threads of a process still, in a way that ends cleanly however we do. */
#pragma once

#include "arch/registers.h"
#include "base/error.h"

struct js_tracer;

/*
 * Which threads to stop. One that is blocked in a system call which a stop would disturb is left
 * there, and only its pc and stack pointer are known.
 */
struct js_stop_rules {
    GHashTable *spared;  /* a set of tids to leave alone, or nullptr */
    GHashTable *waiting; /* a set of tids that were just seen in a harmless wait, or nullptr */
    /* Whether the code that made such a call repeats it properly when cut short. Optional. */
    bool (*repeats_call)(void *context, uint64_t pc, uint64_t sp);
    void *context;
    bool interrupts_syscalls; /* as a last resort: those calls are restarted, with their whole
                                 timeouts */
};

/* Until the tracer is released, the terminal cannot suspend the calling thread. */
struct js_tracer *js_tracer_create(int pid, js_error **error);
/* Lets every thread go, and frees TRACER. */
void js_tracer_release(struct js_tracer *tracer);

bool js_tracer_stop_all(struct js_tracer *tracer, const struct js_stop_rules *rules,
                        js_error **error);
/* Stops TID, or with 0 each thread, if it was left in a call and has run since. Says if any had. */
bool js_tracer_stop_woken(struct js_tracer *tracer, int tid);

void js_tracer_threads(const struct js_tracer *tracer, GArray *tids);
bool js_tracer_registers(const struct js_tracer *tracer, int tid, struct js_registers *registers,
                         js_error **error);
/* NUMBER is a general register. */
bool js_tracer_write_register(struct js_tracer *tracer, int tid, int number, uint64_t value,
                              js_error **error);

typedef void js_thread_visitor(int tid, const struct js_registers *registers, void *context);

/*
 * Calls VISITOR, from another thread, for each of the ints in TIDS, and holds each thread only for
 * its own call. If one is visited twice, the second counts. It leaves out a thread that has ended,
 * that another jitscope holds, or that does not stop in half a second.
 */
bool js_visit_threads(int pid, const GArray *tids, js_thread_visitor *visitor, void *context,
                      js_error **error);
