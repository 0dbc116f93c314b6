/*
 * Between a debugger's stops most threads do not change, and many of those need the same symbols.
 * One of each such group stands for the rest, which need no walk until they are asked about.
 */
#pragma once

#include "model/runtime.h"

struct js_twins;

struct js_twins *js_twins_create(void);
void js_twins_destroy(struct js_twins *twins);

/* Appends to CHOSEN those of THREADS that must be walked. */
void js_twins_choose(struct js_twins *twins, struct js_runtime *runtime, const GPtrArray *threads,
                     GPtrArray *chosen);
/* Threads that were walked need the same symbols if their NEEDS are equal. */
void js_twins_note(struct js_twins *twins, const struct jitscope_thread *thread, uint64_t needs);
