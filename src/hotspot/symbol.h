/*
 * Reads Symbols, the VM's interned names, directly or through a constant pool. Mirrors
 * oops/symbol.hpp and oops/constantPool.hpp.
 */
#pragma once

#include "hotspot/vm.h"

enum { HS_USUAL_SYMBOL_SIZE = 160 }; /* bytes to prefetch; nearly every Symbol fits */

/* Both return "" on failure. */
const char *hs_symbol(struct hs_vm *vm, uint64_t symbol, js_error **error);
const char *hs_pool_symbol(struct hs_vm *vm, uint64_t pool, uint32_t index, js_error **error);

/* The address of entry INDEX of a constant pool. */
uint64_t hs_pool_slot(const struct hs_vm *vm, uint64_t pool, uint32_t index, js_error **error);

/* Whether a Symbol that was read earlier in this epoch still has the same text. */
bool hs_symbol_is_unchanged(struct hs_vm *vm, uint64_t symbol);
