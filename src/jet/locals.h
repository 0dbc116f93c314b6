/*
 * Finds a local's storage and type at an instruction. Corresponds to rt_get_local_var(),
 * rt_set_local_var() and rt_get_address_of_this() in vm/jitrino/src/jet/rt.cpp, but also handles
 * locals in registers and in argument slots.
 */
#pragma once

#include "jet/frame.h"

/* Sets *STORAGE and returns nullptr, or returns the reason why the local's value is unavailable. */
const char *jet_locate_local(const jitscope_jet_method *method, const struct jet_point *point,
                             unsigned slot, struct jet_storage *storage);

/*
 * Returns the js_slot_origins that SLOT can hold. An argument's type replaces JS_FROM_ENTRY, so
 * that bit remains only if SLOT may have no value.
 */
unsigned jet_possible_types(const jitscope_jet_method *method, const struct jet_point *point,
                            unsigned slot);
