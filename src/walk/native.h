/*
 * Finds the caller of a native frame: by its unwind table, or else by a look-ahead to its return,
 * or last by its frame pointer.
 */
#pragma once

#include "model/runtime.h"

struct js_native_unwinder;

struct js_native_unwinder *js_native_unwinder_create(struct js_target *target);
void js_native_unwinder_destroy(struct js_native_unwinder *unwinder);

/* Moves WALK to the caller, or marks it as over at the thread's first frame. It never guesses. */
bool js_native_step(struct js_native_unwinder *unwinder, struct js_walk *walk, js_error **error);

/* Whether FRAME is the signal frame of a fault, such as SIGSEGV. If so, INFO is the fault's. */
bool js_is_fault_frame(struct js_target *target, const struct js_frame *frame, siginfo_t *info);
