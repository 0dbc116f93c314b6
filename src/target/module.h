/*
 * A module is a loaded program or shared library. Its headers, exports and build ID are read from
 * the target's memory, so they are available even if the file is gone, replaced or in another mount
 * namespace. Only the symbol table and debug sections need the file.
 */
#pragma once

#include "target/target.h"

struct js_symbols;

struct js_module {
    const struct js_mapping *mapping; /* the module's first mapping */
    uint64_t bias;
    uint64_t data, data_end;                  /* the first writable segment */
    uint64_t entry, dynamic, eh_frame_header; /* addresses, or 0 */
    uint64_t notes[8], notes_end[8];
    struct js_symbols *symbols; /* nullptr until needed */
};

constexpr int JS_MAX_PROGRAM_HEADERS = 64;
constexpr int JS_MAX_BUILD_ID = 64;

/* Returns false unless an ELF file for the target's CPU is loaded at START. */
bool js_read_elf_headers(struct js_target *target, uint64_t start, Elf64_Ehdr *header,
                         Elf64_Phdr segments[static JS_MAX_PROGRAM_HEADERS]);

/* Returns nullptr if ADDRESS is not in a readable module. */
struct js_module *js_module_at(struct js_target *target, uint64_t address);

/* Lists the mapped files again. Returns whether that dropped anything from the module cache. */
bool js_target_remap(struct js_target *target);

/* Returns the first module whose path contains NAME_PART and that exports SYMBOL, if given. */
struct js_module *js_find_module(struct js_target *target, const char *name_part,
                                 const char *symbol);

/* Returns the address of a dynamic symbol that MODULE defines, or 0. */
uint64_t js_module_export(struct js_target *target, const struct js_module *module,
                          const char *name, js_error **error);

/* Returns the build ID in hexadecimal, for the caller to free, or nullptr if there is none. */
char *js_module_build_id(struct js_target *target, const struct js_module *module);

/* Checks that the file FD is the build that is loaded at MAPPING. */
bool js_module_verify_file(struct js_target *target, const struct js_mapping *mapping, int fd,
                           js_error **error);

/* Returns the demangled name of the function at ADDRESS, or nullptr. */
const char *js_module_function(struct js_target *target, struct js_module *module,
                               uint64_t address);
/* Returns the start of the function at ADDRESS, or 0. */
uint64_t js_module_function_start(struct js_target *target, struct js_module *module,
                                  uint64_t address);
/* Returns the uncompressed .debug_frame of MODULE's file or debug file, or nullptr. */
GByteArray *js_module_debug_frame(struct js_target *target, const struct js_module *module);
/* Returns the address of a variable, by its mangled name in the file's symbol table, or 0. */
uint64_t js_module_variable(struct js_target *target, const struct js_module *module,
                            const char *name);
void js_symbols_free(struct js_symbols *symbols);
