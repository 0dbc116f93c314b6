/* Which inlined methods are provably running at an instruction that the VM does not describe. */
#pragma once

#include "hotspot/site.h"

/* The likeliest scopes of the instruction that holds ADDRESS. Those not proved are guesses. */
struct js_site *hs_site_between(struct hs_vm *vm, const struct hs_code *code, uint64_t address,
                                js_error **error);
