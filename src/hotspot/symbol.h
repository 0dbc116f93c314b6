/* Symbols: the VM's interned names. All of these return "" on failure. */
#pragma once

#include "hotspot/vm.h"

enum { HS_USUAL_SYMBOL_SIZE = 160 }; /* enough for nearly all, in a prefetch */

const char *hs_symbol(struct hs_vm *vm, uint64_t symbol, js_error **error);
const char *hs_pool_symbol(struct hs_vm *vm, uint64_t pool, uint32_t index, js_error **error);

uint64_t hs_pool_slot(const struct hs_vm *vm, uint64_t pool, uint32_t index, js_error **error);

/* Whether a Symbol that was read earlier in this look still has the same text. */
bool hs_symbol_is_unchanged(struct hs_vm *vm, uint64_t symbol);
