/*
 * Puts time in the kernel on the Java stacks that called it, where the kernel may not be sampled.
 * Each thread's CPU clock says how much there is. Samples of calls out of Java code say where it
 * can be, and ordinary samples say how much of those calls was not in the kernel.
 */
#pragma once

#include "profile/profile.h"

struct js_kernel_time;

/* An owner is the location of a thread's label, or this if the profile is not split by thread. */
constexpr uint32_t JS_NO_OWNER = UINT32_MAX;

struct js_kernel_time *js_kernel_time_create(void);
void js_kernel_time_destroy(struct js_kernel_time *time);

/* STACK has the locations of a call's Java frames, innermost first. */
void js_kernel_time_add_call(struct js_kernel_time *time, uint32_t owner, int tid,
                             const GArray *stack, uint64_t count);
/* COUNT ordinary samples were in native code that the Java frame at CALLER had called. */
void js_kernel_time_add_native(struct js_kernel_time *time, uint32_t caller, uint64_t count);
/*
 * With a TID, the time goes only to that thread's own calls. With 0 it is pooled, for threads that
 * are too short to have been seen in a call.
 */
void js_kernel_time_add(struct js_kernel_time *time, uint32_t owner, int tid, int64_t nanoseconds);

bool js_kernel_time_distribute(struct js_kernel_time *time, struct js_profile *profile,
                               js_error **error);
