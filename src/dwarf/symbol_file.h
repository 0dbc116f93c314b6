/* Writes functions and their sites as an ELF file with DWARF. */
#pragma once

#include "dwarf/description.h"

/* A site covers its pc, for a thread stopped there, and the byte before, where callers look. */
struct js_described_site {
    uint64_t pc;
    struct js_description description;
};

struct js_function {
    uint64_t start, end;
    const char *name;
    const struct js_method *method; /* NULL for a stub */
    const struct js_described_site *sites;
    size_t site_count;
};

/* FUNCTIONS are js_functions. SERIAL must differ from that of any other file in the debugger. */
bool js_write_symbol_file(const struct js_runtime *runtime, const GArray *functions,
                          unsigned serial, const char *path, js_error **error);
