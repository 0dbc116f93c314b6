/*
 * Every read of a frame's variable goes through here. A site is shared by many frames, so whatever
 * depends on one frame, or on its neighbours in the stack, is computed here and never stored in the
 * site.
 */
#pragma once

#include "java/object.h"

/* Returns nullptr if FRAME, which may be nullptr, has no variable NAME. */
const struct js_variable *js_frame_find_variable(struct js_runtime *runtime,
                                                 const struct jitscope_frame *frame,
                                                 const char *name);

/* A dead variable is recovered if it can be: see java/recovery.h. */
struct js_lvalue js_frame_read_variable(struct js_runtime *runtime, const struct js_frame *frame,
                                        const struct js_variable *variable);
