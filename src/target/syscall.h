/* Finds the system call that a thread is blocked in, and says how a ptrace stop affects it. */
#pragma once

#include <stdint.h>

struct js_syscall {
    long number; /* -1 if the thread is blocked outside a system call, as in a page fault */
    uint64_t arguments[6];
    uint64_t sp, pc;
};

/* Returns false if the thread is running, or has ended. */
bool js_read_syscall(int tid, struct js_syscall *call);

/*
 * If a stop has made this kind of call fail with EINTR, returns the result that has the kernel
 * repeat the call, unless a signal handler is due to run. Otherwise returns RESULT. See signal(7).
 */
uint64_t js_restarting_result(long number, uint64_t result);

/*
 * Whether a stop may change CALL even if the call is then restarted: its timeout would start again,
 * or it would return a short count.
 */
bool js_syscall_is_disturbed_by_stop(int tid, const struct js_syscall *call);
