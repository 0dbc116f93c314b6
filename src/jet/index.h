/* Which addresses hold generated code, by the finder's list. */
#pragma once

#include "jet/vm.h"

/* jet_entries by start. The list is read again whenever the target's memory may have changed. */
GArray *jet_entries(const struct jet_vm *vm);

/* The method or the stub at PC, if there is one. A stub has no record. */
bool jet_entry_at(const struct jet_vm *vm, uint64_t pc, struct jet_entry *entry);

bool jet_owns(const struct js_runtime *runtime, uint64_t pc);
const char *jet_explain_address(struct js_runtime *runtime, uint64_t address);
uint64_t jet_locate(struct js_runtime *runtime, uint64_t bits, enum js_encoding encoding,
                    const struct js_frame *frame, js_error **error);
