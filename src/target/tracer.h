/* Holds the threads of a process still, in a way that ends cleanly however we do. */
#pragma once

#include "arch/registers.h"
#include "base/error.h"

struct js_tracer;

/* TIDS holds ints, or is NULL for all threads. */
struct js_tracer *js_tracer_stop(int pid, const GArray *tids, js_error **error);
void js_tracer_release(struct js_tracer *tracer);

void js_tracer_threads(const struct js_tracer *tracer, GArray *tids);
bool js_tracer_registers(const struct js_tracer *tracer, int tid, struct js_registers *registers,
                         js_error **error);
/* NUMBER is a general register. */
bool js_tracer_write_register(struct js_tracer *tracer, int tid, int number, uint64_t value,
                              js_error **error);
