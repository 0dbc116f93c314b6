/*
 * A target that shows a process as one sample saw it. The thread's stack comes from the sample's
 * copy, since the thread has run since, and all other memory comes from the process. Such a
 * target supports only reads of memory.
 */
#pragma once

#include "target/target.h"

/* PROCESS must outlive the result. */
struct js_target *js_sample_target_create(struct js_target *process);

/* Switches TARGET to another sample. IS_CUT says that the stack continues past the copy. */
void js_sample_target_set(struct js_target *target, struct js_span stack, bool is_cut);
