/* Finds which inlined methods are provably running at an instruction that has no PcDesc. */
#pragma once

#include "hotspot/site.h"

/*
 * Returns the likeliest scopes of the instruction that contains ADDRESS. A scope that cannot be
 * proved to be running is marked as a guess.
 */
struct js_site *hs_site_between(struct hs_vm *vm, const struct hs_code *code, uint64_t address,
                                js_error **error);

void hs_list_next_safepoints(struct js_runtime *runtime, const struct js_code *code, uint64_t pc,
                             GArray *pcs);
