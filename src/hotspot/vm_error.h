/* What the VM knew when it died: its own fatal error, and an exception that was pending. */
#pragma once

#include "hotspot/vm.h"

void hs_describe_crash(struct js_runtime *runtime, struct js_crash *crash);
