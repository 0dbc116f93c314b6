/* Reads facts about a process and its threads from /proc. */
#pragma once

#include "base/error.h"

#define JS_TRACER_NAME "jitscope-tracer"

/* Returns the first number in the KEY line of /proc/ID/status, or -1. */
int js_proc_status_number(int id, const char *key);
/* Returns the id that a thread or process has in its own, innermost pid namespace. */
int js_proc_inner_id(int id);
/* Whether the process is in our pid namespace, and not in a nested one. */
bool js_proc_shares_our_ids(int pid);
/* Whether the thread is gone or has ended. */
bool js_proc_is_dead(int tid);
/* Whether a signal or a tracer has stopped the thread. */
bool js_proc_is_stopped(int tid);

/* Whether the thread is in an uninterruptible wait: state D. */
bool js_proc_is_uninterruptible(int tid);
/* Whether the thread is traced by a jitscope process, which will soon detach. */
bool js_proc_is_held_by_jitscope(int tid);

/* CPU times in nanoseconds. SYSTEM is only as precise as a clock tick. */
struct js_cpu_times {
    int64_t total, system;
};

/* Leaves TIMES unchanged if the process has gone. */
void js_proc_cpu_times(int pid, struct js_cpu_times *times);

/* Returns 0 if the process has ended. */
unsigned js_proc_thread_count(int pid);
/* Appends each thread's tid, as an int. */
bool js_proc_threads(int pid, GArray *tids, js_error **error);

/* Fails with the reason why we may not read or trace thread TID of process PID. */
bool js_proc_explain_refusal(int pid, int tid, js_error **error);
