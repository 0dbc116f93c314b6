/* Writes the DIEs and line table for functions, their inlined calls and their variables. */
#pragma once

#include "dwarf/description.h"
#include "dwarf/producer.h"

struct js_described_site {
    uint64_t pc;
    struct js_description description;
};

struct js_function {
    uint64_t start, end;
    const char *name;
    const struct js_method *method; /* nullptr for a stub */
    const struct js_described_site *sites;
    size_t site_count;
    const struct js_code *code; /* nullptr for a shadow */
};

/*
 * Appends the js_functions that CODE consists of, and divides SITES (js_described_sites) among
 * them.
 */
void js_split_code(const struct js_code *code, const GArray *sites, struct js_arena *arena,
                   GArray *functions);

/*
 * Begins a unit with these js_functions, of which there must be at least one. A site covers the
 * byte before its pc, which is the address that a debugger looks up for a caller. With COVERS_PC it
 * also covers the pc, for a thread that is stopped there. The unit is then for the plugin, and the
 * target must be paused.
 */
void js_add_functions(struct js_producer *producer, struct js_runtime *runtime,
                      const GArray *functions, bool covers_pc);
