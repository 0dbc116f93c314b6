/* Finds where in compiled code a breakpoint on a method or a line belongs. */
#pragma once

#include "model/runtime.h"
#include "watch/place.h"

/* A pc that has variables, and that a hardware breakpoint can stop at. */
struct js_breakpoint_location {
    int compile_id;
    uint64_t pc;
    int line;
    bool is_inlined;
};

/*
 * Appends a js_breakpoint_location for the first site that matches SPEC in each compiled or inlined
 * copy of the method. If WITHIN is not 0, only the code at that address is searched.
 */
bool js_find_breakpoint_locations(struct js_runtime *runtime, const struct js_location_spec *spec,
                                  uint64_t within, GArray *found, js_error **error);
