/*
 * Divides a blob into pc ranges: the interpreter's codelets, the stub routines, or a compiled
 * method's sites. Mirrors StubCodeDesc in runtime/stubCodeGenerator.hpp.
 */
#pragma once

#include "hotspot/vm.h"

bool hs_list_pc_ranges(struct js_runtime *runtime, const struct js_code *code, bool wants_lines,
                       GArray *ranges, js_error **error);
