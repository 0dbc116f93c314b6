/* Parses a place in Java source, and finds the bytecodes at which a thread reaches it. */
#pragma once

#include "base/error.h"
#include "java/bytecode.h"

/* A method such as shop.Cart.total, or a line such as Cart.java:41. */
struct js_location_spec {
    char *name; /* of a method or a file; the caller frees it */
    int line;   /* 0 for a method */
};

bool js_parse_location_spec(const char *text, struct js_location_spec *spec, js_error **error);

/* Whether METHOD has SPEC's name, or is in SPEC's file. */
bool js_spec_selects(const struct js_location_spec *spec, const struct js_method *method);

/*
 * Appends the unsigned bcis at which METHOD starts to run LINE. A statement that spans several
 * lines comes back to its first one, which does not count. The step of a `for` loop does.
 */
void js_list_line_starts(const struct js_method *method, const struct js_flow *flow, int line,
                         GArray *bcis);
