/* Finds the file that a library's symbols were split off into, where GDB would look for it. */
#pragma once

#include <libelf.h>

#include "target/module.h"

/* STRIPPED is MODULE's own file, or nullptr. Returns a descriptor, or -1. */
int js_open_debug_file(struct js_target *target, const struct js_module *module, Elf *stripped);

/* ELF may be nullptr, and so is the result if it has no such section with contents. */
Elf_Scn *js_section_named(Elf *elf, const char *name);
