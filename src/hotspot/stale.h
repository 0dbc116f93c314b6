/* Notices what a JVM that runs on has freed or replaced since it was decoded. */
#pragma once

#include "hotspot/vm.h"

void hs_drop_stale(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods);
