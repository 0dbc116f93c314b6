/* Finds and lists the blobs in the code heaps. Mirrors code/codeCache.cpp and memory/heap.cpp. */
#pragma once

#include "hotspot/blob.h"

bool hs_code_cache_init(struct hs_vm *vm, js_error **error);

bool hs_owns(const struct js_runtime *runtime, uint64_t pc);
const struct hs_code *hs_code_at(struct hs_vm *vm, uint64_t pc, js_error **error);
const struct js_code *hs_model_code_at(struct js_runtime *runtime, uint64_t pc, js_error **error);
/* Appends the js_identity of the nmethod at each of the sorted uint64_t PCS. It decodes nothing. */
void hs_identify_code_at(const struct hs_vm *vm, const GArray *pcs, GArray *identities);
bool hs_list_code(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped, js_error **error);
