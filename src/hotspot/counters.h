/* What a method's counters prove about whether it has ever been compiled. */
#pragma once

#include "hotspot/vm.h"

bool hs_may_be_deoptimized(struct js_runtime *runtime, const struct js_frame *frame);
