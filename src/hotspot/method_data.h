/* Reads a method's profile, its MethodData. Mirrors oops/methodData.hpp. */
#pragma once

#include "hotspot/method.h"

struct hs_branch_counts {
    uint32_t taken, not_taken;
};

/* Returns false if the profile has no counts for a conditional branch at BCI. */
bool hs_read_branch_counts(const struct hs_vm *vm, const struct hs_method *method, unsigned bci,
                           struct hs_branch_counts *counts);

/* Whether METHOD's profile has seen an object of KLASS, as the receiver of a call or otherwise. */
bool hs_profile_has_klass(const struct hs_vm *vm, const struct hs_method *method, uint64_t klass);
