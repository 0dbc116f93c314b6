/*
 * Reads the GC maps that compiled code maintains in its own frame. Corresponds to rt_enum() in
 * vm/jitrino/src/jet/rt.cpp.
 */
#pragma once

#include "jet/frame.h"

/*
 * Whether SLOT holds a reference, by the GC maps and, for an argument that the maps miss, by its
 * type. The maps are valid only at calls.
 */
bool jet_is_gc_root(const struct jet_activation *activation, unsigned slot, js_error **error);
