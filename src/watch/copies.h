/*
 * Sorts the safepoints of one compilation by the copy of a method that they are in. The compiled
 * method is one copy, and each inlined call that has a safepoint is another.
 */
#pragma once

#include "hotspot/blob.h"
#include "java/bytecode.h"

/* What a copy does at one bytecode, as one safepoint shows it. */
struct js_use {
    enum js_use_kind {
        JS_INLINED_CALL,
        JS_DIRECT_CALL,
        JS_VIRTUAL_CALL,
        JS_UNCOMMON_TRAP,
        JS_POLL,
        JS_OTHER_USE, /* a call to the VM, or a check that may fault */
    } kind;
    unsigned bci;
    uint64_t pc;     /* of the call instruction, or else of the safepoint */
    uint64_t callee; /* the Method that is inlined, or whose code is called; 0 if unknown */
};

struct js_copy {
    struct hs_method *method; /* with its body */
    struct js_flow *flow;
    GArray *uses;
    bool *may_run; /* by bci; nullptr until needed */
};

/* Returns the js_copys of CODE, with the compiled method's first. */
GPtrArray *js_list_copies(struct hs_vm *vm, const struct hs_code *code, js_error **error);

/* Counts COPY's uses of KIND at BCI. */
unsigned js_count_uses(const struct js_copy *copy, unsigned bci, enum js_use_kind kind);

/* Returns false if C2 has pruned every path to BCI, so that only the interpreter can get there. */
bool js_copy_may_run(const struct hs_vm *vm, struct js_copy *copy, unsigned bci);

/* Appends a js_use, without a bci, for each poll and each call to a Java method in CODE. */
bool js_list_polls_and_calls(struct hs_vm *vm, const struct hs_code *code, GArray *uses,
                             js_error **error);
