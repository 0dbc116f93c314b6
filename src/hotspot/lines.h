/*
 * Corrects the line tables of Kotlin methods. Where kotlinc copies an inline function into a
 * caller, it gives the copy line numbers that lie past the end of the caller's source file.
 */
#pragma once

#include "hotspot/method.h"

/*
 * Replaces each inlined line of METHOD by the line of the call, or by 0 if that is unknown. Later
 * calls for the same method do nothing.
 */
void hs_map_lines(struct hs_vm *vm, const struct hs_method *method);
