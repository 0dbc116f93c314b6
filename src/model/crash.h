/* Why the process in a core died. */
#pragma once

#include "model/stack.h"

struct js_crash {
    const struct jitscope_thread *thread;
    bool has_address, is_stack_overflow;
    uint64_t address; /* the faulting address */
    int sender;       /* the other process that sent the signal, or 0 */
    const char *abort_message, *vm_error;
    uint64_t pending_exception;
    /* The frames from the fault, or else from the top, down to the first that runs Java code. */
    const struct js_frame *frames;
    size_t frame_count;
};
