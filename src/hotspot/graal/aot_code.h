/* The methods and stubs of jaotc libraries, in the form of blobs. */
#pragma once

#include "hotspot/blob.h"
#include "hotspot/graal/aot_library.h"

/* HEAP is the code heap that the library poses as, and RANGE its extent. */
void hs_add_library(struct hs_vm *vm, uint64_t heap, struct js_range range);
/* Makes the whole target the one library. */
bool hs_add_library_file(struct hs_vm *vm, js_error **error);

/* nullptr if PC is in none. Reads nothing. */
struct hs_library *hs_library_at(const struct hs_vm *vm, uint64_t pc);

/* nullptr, with no error, between methods and in one that the VM has not taken up. */
const struct hs_code *hs_aot_code_at(struct hs_vm *vm, struct hs_library *library, uint64_t pc,
                                     js_error **error);
void hs_list_aot_code(struct hs_vm *vm, struct hs_library *library, GPtrArray *codes,
                      size_t *skipped, js_error **error);
