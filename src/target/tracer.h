/* Holds the threads of a process still, in a way that ends cleanly however we do. */
#pragma once

#include "arch/registers.h"
#include "base/error.h"

struct js_tracer;

struct js_tracer *js_tracer_create(int pid, js_error **error);
/* Lets every thread go, and frees TRACER. */
void js_tracer_release(struct js_tracer *tracer);

/* TIDS holds ints. */
bool js_tracer_stop(struct js_tracer *tracer, const GArray *tids, js_error **error);
/* SPARED is a set of tids that are left alone, or nullptr. */
bool js_tracer_stop_all(struct js_tracer *tracer, GHashTable *spared, js_error **error);

void js_tracer_threads(const struct js_tracer *tracer, GArray *tids);
bool js_tracer_registers(const struct js_tracer *tracer, int tid, struct js_registers *registers,
                         js_error **error);
/* NUMBER is a general register. */
bool js_tracer_write_register(struct js_tracer *tracer, int tid, int number, uint64_t value,
                              js_error **error);
