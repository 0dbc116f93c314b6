/*
 * Recovers a dead variable from a slot that must hold the same value. The numbers of each frame
 * (java/numbering.h) are joined to those of its caller through the arguments of the call, so that
 * slot may be in any frame of the thread.
 */
#pragma once

#include "model/value.h"

/*
 * Appends the jitscope_value of each readable slot and constant that is proved equal to VARIABLE of
 * FRAME, its own slot included.
 */
void js_list_equal_values(struct js_runtime *runtime, const struct js_frame *frame,
                          const struct js_variable *variable, GArray *values);

/* Returns false if no value is proved equal to VARIABLE, or if two such values differ. */
bool js_recover_variable(struct js_runtime *runtime, const struct js_frame *frame,
                         const struct js_variable *variable, struct js_location *copy);
