/*
 * Uses a method's invocation and backedge counters to prove that it was never compiled, and so
 * never deoptimized. Mirrors interpreter/invocationCounter.hpp and compiler/compilationPolicy.cpp.
 */
#pragma once

#include "hotspot/vm.h"

bool hs_may_be_deoptimized(struct js_runtime *runtime, const struct js_frame *frame);
