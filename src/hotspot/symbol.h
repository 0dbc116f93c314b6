/* Symbols: the VM's interned names. All of these return "" on failure. */
#pragma once

#include "hotspot/vm.h"

const char *hs_symbol(struct hs_vm *vm, uint64_t symbol, js_error **error);
const char *hs_pool_symbol(struct hs_vm *vm, uint64_t pool, uint32_t index, js_error **error);
