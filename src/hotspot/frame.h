/* Takes one step of a stack walk. Mirrors frame::sender in cpu/x86/frame_x86.inline.hpp. */
#pragma once

#include "hotspot/site.h"

/* Implements js_frame_ops.step. */
bool hs_step(struct js_runtime *runtime, struct js_walk *walk, struct js_frame *frame,
             js_error **error);

/* Reads the JavaFrameAnchor at ADDRESS: see runtime/javaFrameAnchor.hpp. */
bool hs_read_anchor(const struct hs_vm *vm, struct js_target *target, uint64_t address,
                    struct js_anchor *anchor, js_error **error);
