/* Finds the method or stub at an address, in a sorted copy of the finder's list. */
#pragma once

#include "jet/vm.h"

/*
 * Returns the jet_entries, sorted by start address. The list is read again whenever the target's
 * memory may have changed.
 */
GArray *jet_entries(const struct jet_vm *vm);

/* Finds the method or stub at PC, if there is one. A stub's record is 0. */
bool jet_entry_at(const struct jet_vm *vm, uint64_t pc, struct jet_entry *entry);

bool jet_owns(const struct js_runtime *runtime, uint64_t pc);
const char *jet_explain_address(struct js_runtime *runtime, uint64_t address);
uint64_t jet_locate(struct js_runtime *runtime, uint64_t bits, enum js_encoding encoding,
                    const struct js_frame *frame, js_error **error);
