/*
 * Finds the constant pool entry that an instruction refers to. Mirrors interpreter/rewriter.cpp,
 * oops/cpCache.hpp and oops/constantPool.hpp.
 */
#pragma once

#include "hotspot/method.h"

bool hs_read_pool_entry(struct js_runtime *runtime, const struct js_method *method, unsigned bci,
                        struct js_pool_entry *entry, js_error **error);
const struct js_class *hs_read_pool_class(struct js_runtime *runtime,
                                          const struct js_method *method, unsigned bci,
                                          js_error **error);

/* Returns the pool index of the class that the field access or call at BCI names. */
uint16_t hs_member_class_index(struct hs_vm *vm, const struct hs_method *method, unsigned bci,
                               js_error **error);
