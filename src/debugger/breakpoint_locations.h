/* Finds where in compiled code a breakpoint on a method or a line belongs. */
#pragma once

#include "model/runtime.h"

/* A method such as shop.Cart.total, or a line such as Cart.java:41. */
struct js_location_spec {
    char *name; /* of a method or a file; the caller frees it */
    int line;   /* 0 for a method */
};

bool js_parse_location_spec(const char *text, struct js_location_spec *spec, js_error **error);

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
