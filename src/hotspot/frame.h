/* One step of a stack walk. */
#pragma once

#include "hotspot/site.h"

bool hs_step(struct js_runtime *runtime, struct js_walk *walk, struct js_frame *frame,
             js_error **error);

bool hs_read_anchor(const struct hs_vm *vm, struct js_target *target, uint64_t address,
                    struct js_anchor *anchor, js_error **error);
