/* Answers questions about the paths through a method's bytecode. */
#pragma once

#include "java/bytecode.h"

typedef bool js_edge_test(void *context, unsigned from, unsigned to);

/*
 * Returns, by bci, whether a path leads there from START without an edge that IS_CUT. Paths include
 * exceptions. START itself is marked only if a path comes back to it. The caller frees the result.
 */
bool *js_bcis_after(const struct js_method *method, const struct js_flow *flow, unsigned start,
                    js_edge_test *is_cut, void *context);

/* Counts the instructions and exception table entries that lead straight to BCI. */
unsigned js_count_ways_to(const struct js_method *method, const struct js_flow *flow, unsigned bci);

bool js_starts_handler(const struct js_method *method, unsigned bci);
/* Whether METHOD itself may catch an exception that is thrown at BCI. */
bool js_may_catch(const struct js_method *method, unsigned bci);
