/* Objects that were never allocated: which of the listed values is which field or element. */
#pragma once

#include "hotspot/scope_values.h"

/* An object whose members are yet to be set. ITEMS is the number of values that describe it. */
struct js_eliminated *hs_create_eliminated(struct hs_vm *vm, const struct hs_code *code,
                                           const struct js_location *mirror, uint32_t items,
                                           js_error **error);

void hs_assign_members(const struct hs_vm *vm, const struct hs_code *code,
                       struct js_eliminated *object, const GArray *values);
