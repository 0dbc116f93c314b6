/* The places that compiled code goes on at after an exception, or after a null check faults. */
#pragma once

#include "hotspot/blob.h"

struct hs_handler {
    uint64_t from, to; /* a call's return address or a faulting pc, and where it leads */
    int bci;           /* of the Java handler; -1 if the frame is left */
    bool is_null_check;
};

/* Appends hs_handlers. */
bool hs_list_handlers(const struct hs_vm *vm, const struct hs_code *code, GArray *handlers,
                      js_error **error);
