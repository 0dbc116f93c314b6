/*
 * Hardware breakpoints that cannot outlive jitscope. Each is a perf event of one thread, and raises
 * SIGURG in that thread. A tracer sees the signal as a stop, and should not pass it on. If jitscope
 * is killed, the kernel closes the event, and SIGURG is ignored by default. A debug register that
 * ptrace has set would instead end the process with SIGTRAP.
 */
#pragma once

#include <signal.h>

#include "base/error.h"

constexpr int JS_BREAKPOINT_SIGNAL = SIGURG;
constexpr size_t JS_DEBUG_REGISTERS = 4; /* of each thread */

struct js_trap {
    uint64_t address;
    enum js_trap_kind {
        JS_TRAP_EXECUTE, /* stops before the instruction, which then runs without a second stop */
        JS_TRAP_ACCESS,  /* stops after an instruction that read or wrote the byte */
        JS_TRAP_WRITE,   /* stops after an instruction that wrote the byte */
    } kind;
};

/*
 * Returns a descriptor to close(), or -1. The error is JITSCOPE_ERROR_NOT_FOUND if the thread has
 * ended. The thread may be running, and the threads that it starts do not inherit the breakpoint.
 */
int js_hardware_breakpoint_open(int tid, struct js_trap trap, js_error **error);
/* Moves the breakpoint to TRAP. At address 0 it is off, but keeps its debug register. */
bool js_hardware_breakpoint_move(int fd, struct js_trap trap, js_error **error);

/*
 * Returns the descriptor of the breakpoint that raised this signal, or -1 if the signal is the
 * program's own. Two breakpoints that fire together raise only one signal.
 */
int js_hardware_breakpoint_of_signal(const siginfo_t *signal);
