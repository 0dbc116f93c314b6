/* Names the function, stub or method that a frame is in. */
#pragma once

#include "model/runtime.h"

/* The function, stub or method that FRAME is in, or nullptr. */
const char *js_frame_name(struct js_runtime *runtime, const struct jitscope_frame *frame);
/* The file that a native frame's code is from, or nullptr. */
const char *js_frame_library(struct js_target *target, const struct js_frame *frame);
/* FRAME's pc as an address in that file, which is what addr2line takes. It is 0 if unknown. */
uint64_t js_frame_offset(struct js_target *target, const struct js_frame *frame);
