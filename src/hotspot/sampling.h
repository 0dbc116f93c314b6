/* What a profiler needs to know of HotSpot beyond its frames. */
#pragma once

#include "hotspot/vm.h"

void hs_describe_sampling(struct js_runtime *runtime, struct js_sampling *sampling);
