/* Decodes Throwable.backtrace, which the VM fills in and Java turns into a stack trace on demand.
 */
#pragma once

#include "hotspot/vm.h"

bool hs_read_backtrace(struct js_runtime *runtime, uint64_t backtrace, size_t limit, GArray *trace,
                       js_error **error);
