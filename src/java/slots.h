/* Which variables a method has at a bytecode, whether or not it was compiled with -g. */
#pragma once

#include "base/arena.h"
#include "java/bytecode.h"
#include "model/code.h"

/*
 * Appends js_variables by slot. Their locations have no reason set, unless they must not be read.
 * A slot whose type cannot be proved is left out. FLOW is nullptr if the bytecode could not be
 * analysed.
 */
void js_list_variables(struct js_arena *arena, const struct js_method *method, struct js_flow *flow,
                       unsigned bci, GArray *variables);
