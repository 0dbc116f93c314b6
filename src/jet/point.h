/*
 * Finds the bytecode and the state of a method's frame at an instruction, which together are called
 * a point. Mirrors the code that gen_prolog() and gen_return() emit, in
 * vm/jitrino/src/jet/cg_meth.cpp.
 *
 * The warm-up is JET's name for the start of the prologue, which allocates the frame and saves the
 * callee-saved registers without changing them.
 */
#pragma once

#include "jet/method.h"

struct jet_point {
    unsigned bci;
    enum jet_phase {
        JET_ENTERING,      /* the arguments are where the caller put them */
        JET_SETTING_UP,    /* the prologue is moving the arguments to their homes */
        JET_AT_CALL,       /* each local is at its home */
        JET_BETWEEN_CALLS, /* a local's newest value may be in a scratch register */
        JET_LEAVING,       /* the epilogue is reloading the caller's registers */
    } phase;
    bool is_in_prologue;
    bool starts_bytecode;
    bool is_return_address;

    /*
     * The frame's base is this register plus this offset. If the register is the stack pointer, the
     * caller's callee-saved registers are still in place, and the spill area must not be read.
     */
    unsigned base_register;
    int64_t base_offset;
};

bool jet_find_point(const jitscope_jet_method *method, uint64_t ip, bool is_ip_past,
                    struct jet_point *point, js_error **error);

/* Returns the number of bytes by which the warm-up has grown the stack when it reaches END. */
int64_t jet_warmup_growth(const jitscope_jet_method *method, uint64_t end, js_error **error);

/* Where the code of the bytecode at BCI ends. */
uint64_t jet_bytecode_end(const jitscope_jet_method *method, unsigned bci);
