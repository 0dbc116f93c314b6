/*
 * Lists where compiled code continues after an exception or a faulting implicit null check. Mirrors
 * code/exceptionHandlerTable.hpp.
 */
#pragma once

#include "hotspot/blob.h"

struct hs_handler {
    uint64_t from, to; /* a call's return address or a faulting pc, and where to continue */
    int bci;           /* of the Java handler; -1 for a null check or for any other exception */
    bool is_null_check;
};

/* Appends hs_handlers. */
bool hs_list_handlers(const struct hs_vm *vm, const struct hs_code *code, GArray *handlers,
                      js_error **error);
