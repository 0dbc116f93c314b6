/*
 * Finds the thread that has locked an object, from the object's mark word and its ObjectMonitor.
 * Mirrors ObjectSynchronizer::get_lock_owner in runtime/synchronizer.cpp.
 */
#pragma once

#include "hotspot/vm.h"

struct js_holder hs_holder_of(struct js_runtime *runtime, struct jitscope_thread *const *threads,
                              size_t count, uint64_t object, uint64_t monitor);

bool hs_locked_objects(struct js_runtime *runtime, const struct js_frame *frame, GArray *objects,
                       js_error **error);
