/*
 * Attributes kernel time to Java stacks, for a user who may not sample the kernel. Each thread's
 * CPU clock gives the amount. Call samples (JS_SAMPLE_CALL) show which stacks were calling out of
 * Java code, and ordinary samples show how much of those calls was spent in user space.
 */
#pragma once

#include "profile/profile.h"

struct js_kernel_time;

/* An owner is the location of a thread's label, or JS_NO_OWNER if threads are not told apart. */
constexpr uint32_t JS_NO_OWNER = UINT32_MAX;

struct js_kernel_time *js_kernel_time_create(void);
void js_kernel_time_destroy(struct js_kernel_time *time);

/* Counts a call sample. STACK has the locations of its Java frames, innermost first. */
void js_kernel_time_add_call(struct js_kernel_time *time, uint32_t owner, int tid,
                             const GArray *stack, uint64_t count);
/* Counts ordinary samples in native code that the Java frame at location CALLER had called. */
void js_kernel_time_add_native(struct js_kernel_time *time, uint32_t caller, uint64_t count);
/*
 * Adds measured kernel time. With a TID, it is attributed only to that thread's calls. With 0 it is
 * pooled, which suits threads that are too short-lived to have been seen in a call.
 */
void js_kernel_time_add(struct js_kernel_time *time, uint32_t owner, int tid, int64_t nanoseconds);

/* Adds the measured time to PROFILE, as a "[kernel]" frame on top of the calling stacks. */
bool js_kernel_time_distribute(struct js_kernel_time *time, struct js_profile *profile,
                               js_error **error);
