/*
 * Presents the methods and stubs of jaotc libraries as hs_codes, so that they are walked like
 * nmethods. Mirrors JDK 11's aot/aotCompiledMethod.hpp and aot/aotCodeHeap.cpp.
 */
#pragma once

#include "hotspot/blob.h"
#include "hotspot/graal/aot_library.h"

/* HEAP is the VM's AOTCodeHeap for the library, and RANGE is the extent of that heap. */
void hs_add_library(struct hs_vm *vm, uint64_t heap, struct js_range range);
/* Adds the target itself as the only library. The target is a file that no JVM has loaded. */
bool hs_add_library_file(struct hs_vm *vm, js_error **error);

/* Returns nullptr if PC is in no library. Reads nothing from the target. */
struct hs_library *hs_library_at(const struct hs_vm *vm, uint64_t pc);

/*
 * Returns the last code that starts at or before PC, or nullptr with no error if there is none. A
 * method that the VM has not published has the kind HS_DEAD.
 */
const struct hs_code *hs_aot_code_at(struct hs_vm *vm, struct hs_library *library, uint64_t pc,
                                     js_error **error);
void hs_list_aot_code(struct hs_vm *vm, struct hs_library *library, GPtrArray *codes,
                      size_t *skipped, js_error **error);
