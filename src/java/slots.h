/*
 * Lists a method's variables at a bytecode: from its LocalVariableTable (JVMS 4.7.13) if it was
 * compiled with -g, and otherwise from its descriptor and the stores in its bytecode.
 */
#pragma once

#include "base/arena.h"
#include "java/bytecode.h"
#include "model/code.h"

/*
 * Appends js_variables in slot order, for the caller to fill in their locations. A variable that
 * must not be read already has a reason in its location. Without a table, a slot whose type cannot
 * be proved is left out. FLOW is nullptr if the bytecode could not be analysed.
 */
void js_list_variables(struct js_arena *arena, const struct js_method *method, struct js_flow *flow,
                       unsigned bci, GArray *variables);
