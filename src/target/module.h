/*
 * A program or shared library as it is loaded. All but its symbol table is read from the target's
 * memory, so it does not matter if the file is gone, replaced or in another mount namespace.
 */
#pragma once

#include "target/target.h"

struct js_symbols;

struct js_module {
    const struct js_mapping *mapping; /* the first */
    uint64_t bias;
    uint64_t data, data_end;                  /* its first writable segment */
    uint64_t entry, dynamic, eh_frame_header; /* addresses, or 0 */
    uint64_t notes[8], notes_end[8];
    struct js_symbols *symbols; /* nullptr until needed */
};

constexpr int JS_MAX_PROGRAM_HEADERS = 64;
constexpr int JS_MAX_BUILD_ID = 64;

/* False unless an ELF file for this CPU is loaded at START. */
bool js_read_elf_headers(struct js_target *target, uint64_t start, Elf64_Ehdr *header,
                         Elf64_Phdr segments[static JS_MAX_PROGRAM_HEADERS]);

/* nullptr if ADDRESS is not in a readable module. */
struct js_module *js_module_at(struct js_target *target, uint64_t address);

/* Lists the mapped files again. Returns whether any module that was in use has gone. */
bool js_target_remap(struct js_target *target);

/* The first module whose path has NAME_PART and that, unless SYMBOL is nullptr, exports SYMBOL. */
struct js_module *js_find_module(struct js_target *target, const char *name_part,
                                 const char *symbol);

/* The address of a dynamic symbol that MODULE defines, or 0. */
uint64_t js_module_export(struct js_target *target, const struct js_module *module,
                          const char *name, js_error **error);

/* In hexadecimal, for the caller to free. nullptr if it has none. */
char *js_module_build_id(struct js_target *target, const struct js_module *module);

/* Checks that the file FD is the build that is loaded at MAPPING. */
bool js_module_verify_file(struct js_target *target, const struct js_mapping *mapping, int fd,
                           js_error **error);

/* The demangled name of the function at ADDRESS, or nullptr. */
const char *js_module_function(struct js_target *target, struct js_module *module,
                               uint64_t address);
/* Where that function starts, or 0. */
uint64_t js_module_function_start(struct js_target *target, struct js_module *module,
                                  uint64_t address);
/* The uncompressed .debug_frame of its file or debug file, or nullptr. */
GByteArray *js_module_debug_frame(struct js_target *target, const struct js_module *module);
/* The address of a variable, by its mangled name in the file's symbol table, or 0. */
uint64_t js_module_variable(struct js_target *target, const struct js_module *module,
                            const char *name);
void js_symbols_free(struct js_symbols *symbols);
