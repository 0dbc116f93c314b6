/* What state a method's frame is in at an instruction. */
#pragma once

#include "jet/method.h"

struct jet_point {
    unsigned bci;
    enum jet_phase {
        JET_ENTERING,      /* the arguments are where the caller put them */
        JET_SETTING_UP,    /* the prologue is moving them */
        JET_AT_CALL,       /* each local is at its home */
        JET_BETWEEN_CALLS, /* a local's newest value may be in a scratch register */
        JET_LEAVING,       /* the epilogue is reloading the caller's registers */
    } phase;
    bool is_in_prologue;
    bool starts_bytecode;
    bool is_return_address;

    /* The base is this register plus this offset. By the stack pointer, nothing is in the spill. */
    unsigned base_register;
    int64_t base_offset;
};

bool jet_find_point(const jitscope_jet_method *method, uint64_t ip, bool is_ip_past,
                    struct jet_point *point, js_error **error);

/* How far the warm-up has grown the stack when it gets to END. */
int64_t jet_warmup_growth(const jitscope_jet_method *method, uint64_t end, js_error **error);

/* Where the code of the bytecode at BCI ends. */
uint64_t jet_bytecode_end(const jitscope_jet_method *method, unsigned bci);
