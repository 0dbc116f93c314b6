/*
 * The result of finding the sender (the caller) of a frame whose pc the VM does not describe. See
 * find_sender in cpu.h.
 */
#pragma once

#include "hotspot/site.h"

struct hs_sender {
    enum {
        HS_NO_SENDER,
        HS_HAS_SENDER,    /* CALLER is set; the frame itself may be partly built, or absent */
        HS_IS_COMPLETE,   /* the frame is complete, with the stack pointer SP */
        HS_IS_DEOPTIMIZED /* likewise, but the frame is about to enter the deoptimizer */
    } outcome;
    struct js_registers caller;
    bool caller_is_at_handler; /* CALLER's pc is an exception handler, not a return address */
    uint64_t sp;
    /* A complete interpreter frame's bytecode pointer, or 0 if the one in the frame is current. */
    uint64_t live_bcp;
};
