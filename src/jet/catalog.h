/* From an address to the code that is there. */
#pragma once

#include "jet/vm.h"

bool jet_owns(const struct js_runtime *runtime, uint64_t pc);
const struct js_code *jet_code_at(struct js_runtime *runtime, uint64_t pc, js_error **error);
bool jet_list_code(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped, js_error **error);
const char *jet_explain_address(struct js_runtime *runtime, uint64_t address);
uint64_t jet_locate(struct js_runtime *runtime, uint64_t bits, enum js_encoding encoding,
                    const struct js_frame *frame, js_error **error);
