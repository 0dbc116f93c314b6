/*
 * Calls libdwarf's reader through a table. Debian's GDB loads elfutils' libdw, which exports
 * different functions under many of the same names. Those would capture direct calls, and even
 * libdwarf's calls to itself.
 */
#pragma once

#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>

#include "base/error.h"

// clang-format off
#define JS_LIBDWARF_FUNCTIONS(F)                                                                   \
    F(attr) F(bytesize) F(child) F(dealloc) F(dealloc_attribute) F(dealloc_die) F(dealloc_error)   \
    F(debug_addr_index_to_addr) F(decode_leb128) F(diename) F(finish) F(formblock) F(formexprloc)  \
    F(formudata) F(global_formref) F(init_b) F(next_cu_header_d) F(offdie_b) F(siblingof_b) F(tag) \
    F(whatform)
// clang-format on

struct js_libdwarf {
#define JS_DECLARE(name) typeof(dwarf_##name) *(name);
    JS_LIBDWARF_FUNCTIONS(JS_DECLARE)
#undef JS_DECLARE
};

/* This must succeed before js_libdwarf() is used. */
bool js_load_libdwarf(js_error **error);
const struct js_libdwarf *js_libdwarf(void);
