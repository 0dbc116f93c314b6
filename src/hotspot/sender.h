/* Makes sense of a frame whose pc is not one of the places where the VM describes it. */
#pragma once

#include "hotspot/site.h"

struct hs_sender {
    enum {
        HS_NO_SENDER,
        HS_HAS_SENDER,    /* CALLER is set; the frame itself may be partly built, or absent */
        HS_IS_COMPLETE,   /* the frame is complete, with the stack pointer SP */
        HS_IS_DEOPTIMIZED /* the same, and on its way into the deoptimizer */
    } outcome;
    struct js_registers caller;
    bool caller_is_at_handler; /* of an exception, instead of at a return address */
    uint64_t sp;
    uint64_t live_bytecode; /* of a whole interpreter frame, or 0 if the frame's own is current */
};
