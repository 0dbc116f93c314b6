/*
 * Maps HotSpot's private opcodes, which it writes over standard ones in a method's bytecode, back
 * to the standard ones. Mirrors interpreter/bytecodes.cpp.
 */
#pragma once

#include "hotspot/vm.h"

/* Returns a table of 256 standard opcodes, indexed by this VM's opcodes. */
const uint8_t *hs_standard_opcodes(struct hs_vm *vm, js_error **error);
