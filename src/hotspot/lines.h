/* Kotlin numbers the lines of an inline function's copy from the end of the file that calls it. */
#pragma once

#include "hotspot/method.h"

/* Replaces each such line of METHOD by that of the call, or by 0. It does so once. */
void hs_map_lines(struct hs_vm *vm, const struct hs_method *method);
