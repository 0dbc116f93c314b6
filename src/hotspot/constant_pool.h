/*
 * Finds the constant pool entry that an instruction refers to. Mirrors interpreter/rewriter.cpp,
 * oops/cpCache.hpp and oops/constantPool.hpp.
 */
#pragma once

#include "hotspot/vm.h"

bool hs_read_pool_entry(struct js_runtime *runtime, const struct js_method *method, unsigned bci,
                        struct js_pool_entry *entry, js_error **error);
