/* Supplies the facts and notes that `jitscope code` and `jit frame` print for JET's code. */
#pragma once

#include "jet/vm.h"

bool jet_explain_code(struct js_runtime *runtime, const struct js_code *code, GArray *facts,
                      GArray *notes, js_error **error);
bool jet_explain_frame(struct js_runtime *runtime, const struct js_frame *frame, GArray *notes,
                       js_error **error);

/* "counting", "patched out" and so on. */
const char *jet_counter_state_name(const struct jitscope_jet_counter *counter);
