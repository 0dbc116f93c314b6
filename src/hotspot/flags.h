/* Reads the -XX flags that affect decoding. Mirrors runtime/flags/jvmFlag.hpp. */
#pragma once

#include "hotspot/vm.h"

void hs_read_flags(struct hs_vm *vm, js_error **error);
