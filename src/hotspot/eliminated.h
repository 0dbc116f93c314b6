/*
 * Matches the values in the debug info to the fields or elements of an object that escape analysis
 * eliminated. Mirrors Deoptimization::reassign_fields in runtime/deoptimization.cpp.
 */
#pragma once

#include "hotspot/scope_values.h"

/*
 * Returns an object whose members hs_assign_members() has yet to set. ITEMS is the number of values
 * that the debug info lists for the object.
 */
struct js_eliminated *hs_create_eliminated(struct hs_vm *vm, const struct hs_code *code,
                                           const struct js_location *mirror, uint32_t items,
                                           js_error **error);

void hs_assign_members(const struct hs_vm *vm, const struct hs_code *code,
                       struct js_eliminated *object, const GArray *values);
