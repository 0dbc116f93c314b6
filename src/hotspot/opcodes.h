/* The opcodes that the interpreter writes over standard ones: see bytecodes.cpp. */
#pragma once

#include "hotspot/vm.h"

/* A table of 256 that maps each of this VM's opcodes to the standard one that it stands for. */
const uint8_t *hs_standard_opcodes(struct hs_vm *vm, js_error **error);
