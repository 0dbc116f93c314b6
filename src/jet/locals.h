/* Where a local's value is at a point, and what type it has. */
#pragma once

#include "jet/frame.h"

/* Returns nullptr, or the reason why its place is not known. */
const char *jet_locate_local(const jitscope_jet_method *method, const struct jet_point *point,
                             unsigned slot, struct jet_storage *storage);

/* The js_slot_origins that SLOT can hold. JS_FROM_ENTRY is left only where it means no value. */
unsigned jet_possible_types(const jitscope_jet_method *method, const struct jet_point *point,
                            unsigned slot);
