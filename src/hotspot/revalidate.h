/* Detects the code and methods that a running JVM has freed or replaced since they were decoded. */
#pragma once

#include "hotspot/vm.h"

void hs_revalidate(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods);
