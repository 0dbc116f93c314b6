/* Decodes the methods and stubs that index.h finds into js_codes, and revalidates them. */
#pragma once

#include "jet/vm.h"

const struct js_code *jet_code_at(struct js_runtime *runtime, uint64_t pc, js_error **error);
bool jet_list_code(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped, js_error **error);
void jet_revalidate(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods);
