/*
 * Computes each local's home: its memory slot, and the register that it owns, if any. The info
 * block does not record homes, so this repeats the compiler's choices. Mirrors
 * comp_parse_bytecode() and comp_alloc_regs() in vm/jitrino/src/jet/compiler.cpp, and CallSig in
 * csig.cpp.
 */
#pragma once

#include "jet/method.h"

/* Fills METHOD's slots. METHOD's block and flow must be set. */
bool jet_assign_homes(jitscope_jet_method *method, js_error **error);

static inline bool jet_is_wide(unsigned type)
{
    return type & (JS_FROM_LONG | JS_FROM_DOUBLE);
}
