/*
 * A process as one sample saw it. The thread's stack comes from the sample's copy, since the thread
 * has run on, and all other memory from the process. Only memory can be read from such a target.
 */
#pragma once

#include "target/target.h"

/* PROCESS must outlive the result. */
struct js_target *js_sample_target_create(struct js_target *process);

/* Moves TARGET on to another sample. IS_CUT says that the stack goes on past this copy. */
void js_sample_target_set(struct js_target *target, struct js_span stack, bool is_cut);
