/*
 * Reads the VM's own fatal error message, and the exception that was pending in the crashed thread.
 * Mirrors the start of VMError::report in utilities/vmError.cpp.
 */
#pragma once

#include "hotspot/vm.h"

void hs_describe_crash(struct js_runtime *runtime, struct js_crash *crash);
