/*
 * An inlined method that has no safepoint leaves no trace in the debug info. So the bytecode must
 * tell which calls could bring a point into compiled code unseen. A carrier is a method with a
 * point, or one that calls a carrier, if it is small enough to be inlined.
 */
#pragma once

#include "watch/points.h"

struct js_carriers;

struct js_carriers *js_carriers_create(const struct js_points *points);
void js_carriers_free(struct js_carriers *carriers);

/* Notes a class that was just loaded. HAS_POINTS says that it added points. */
void js_carriers_note_class(struct js_carriers *carriers, uint64_t klass, bool has_points);
/* Searches the classes again if those that were noted have made that necessary. */
bool js_carriers_update(struct js_carriers *carriers, js_error **error);

bool js_is_carrier(const struct js_carriers *carriers, uint64_t address);
/* Whether ADDRESS is a Method of a class that names a carrier. No other method can call one. */
bool js_may_call_carriers(const struct js_carriers *carriers, uint64_t address);

/*
 * Whether a compiler could inline a carrier at BCI of CALLER, whose body is loaded. METADATA is the
 * set of words in the compilation's metadata, or nullptr to go by CALLER alone.
 */
bool js_may_inline_carrier(const struct js_carriers *carriers, const struct hs_method *caller,
                           const struct js_flow *flow, unsigned bci, GHashTable *metadata,
                           js_error **error);

/* Reads the callee of the instruction at BCI. Returns false unless that is a call by name. */
bool js_read_callee(struct hs_vm *vm, const struct js_method *method, const struct js_flow *flow,
                    unsigned bci, struct js_pool_entry *callee, js_error **error);
