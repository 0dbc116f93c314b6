/* The -XX flags that decide how the VM's memory is to be read. */
#pragma once

#include "hotspot/vm.h"

void hs_read_flags(struct hs_vm *vm, js_error **error);
