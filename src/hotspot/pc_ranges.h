/* The parts of a blob: the interpreter's templates, the stub routines, or a method's sites. */
#pragma once

#include "hotspot/vm.h"

bool hs_list_pc_ranges(struct js_runtime *runtime, const struct js_code *code, bool wants_lines,
                       GArray *ranges, js_error **error);
