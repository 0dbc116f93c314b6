/* What /proc says about a process. */
#pragma once

#include "base/error.h"

#define JS_TRACER_NAME "jitscope-tracer"

/* The number that KEY's value in /proc/ID/status starts with, or -1. */
int js_proc_status_number(int id, const char *key);
/* The number by which a thread or process in a container knows itself. */
int js_proc_inner_id(int id);
/* Whether the process is in our pid namespace, and not in one inside it. */
bool js_proc_shares_our_ids(int pid);
/* Whether the thread is gone or has ended. */
bool js_proc_is_dead(int tid);
/* Whether a signal or a tracer has stopped the thread. */
bool js_proc_is_stopped(int tid);

/* Whether the thread is in a wait that no signal can end. */
bool js_proc_is_uninterruptible(int tid);
/* Whether a jitscope is holding the thread, which it does only for a moment. */
bool js_proc_is_held_by_jitscope(int tid);

/* In nanoseconds. The time in the kernel is only as fine as its ticks. */
struct js_cpu_times {
    int64_t total, system;
};

/* It leaves TIMES as they are if the process has gone. */
void js_proc_cpu_times(int pid, struct js_cpu_times *times);

/* 0 if the process has ended. */
unsigned js_proc_thread_count(int pid);
/* Appends ints. */
bool js_proc_threads(int pid, GArray *tids, js_error **error);

/* Fails with the reason why we may not read or trace thread TID of process PID. */
bool js_proc_explain_refusal(int pid, int tid, js_error **error);
