/*
 * Decodes what is particular to code that Graal, or any other JVMCI compiler, has installed.
 * Mirrors JVMCINMethodData in jvmci/jvmciRuntime.hpp.
 */
#pragma once

#include "hotspot/blob.h"

/* Whether a JVMCI compiler made this top-tier nmethod. */
bool hs_is_jvmci_nmethod(const struct hs_vm *vm, uint64_t blob, js_error **error);

static inline bool hs_is_jvmci_stub(const char *name)
{
    return g_str_has_prefix(name, "Stub<");
}

/* Sets an nmethod's installed name and entry barrier, as far as they can be read. */
void hs_read_jvmci_data(struct hs_vm *vm, struct hs_code *code);

/* Corrects the frame size and frame rule of CODE, if it is a method that has no safepoint. */
void hs_check_jvmci_frame(const struct hs_vm *vm, struct hs_code *code);
