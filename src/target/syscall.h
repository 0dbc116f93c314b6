/* The system calls that threads are blocked in, and what it does to one to stop its thread. */
#pragma once

#include <stdint.h>

struct js_syscall {
    long number; /* -1 if the thread is blocked outside any, as in a page fault */
    uint64_t arguments[6];
    uint64_t sp, pc;
};

/* False if the thread is running, or has ended. */
bool js_read_syscall(int tid, struct js_syscall *call);

/* Whether a stop can make this kind of call fail with EINTR. See signal(7). */
bool js_syscall_fails_on_stop(long number);

/* Whether a stop may change CALL even if it is then restarted, by its timeout or by its count. */
bool js_syscall_is_disturbed_by_stop(int tid, const struct js_syscall *call);
