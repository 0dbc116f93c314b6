/* Finds a module's separate debug file, by build ID or .gnu_debuglink, as GDB does. */
#pragma once

#include <libelf.h>

#include "target/module.h"

/* STRIPPED is MODULE's own file, or nullptr. Returns a descriptor, or -1. */
int js_open_debug_file(struct js_target *target, const struct js_module *module, Elf *stripped);

/* Returns nullptr if ELF is nullptr, or has no section of this NAME that has contents. */
Elf_Scn *js_section_named(Elf *elf, const char *name);
