/*
 * Tells a profiler where to find a thread's JavaFrameAnchor, the counters that show when code may
 * have been freed, and the DebugNonSafepoints flag.
 */
#pragma once

#include "hotspot/vm.h"

void hs_describe_sampling(struct js_runtime *runtime, struct js_sampling *sampling);
