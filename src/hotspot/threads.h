/*
 * Lists the VM's JavaThreads, and reads the state, anchor, name and awaited monitor of each.
 * Mirrors runtime/javaThread.hpp and runtime/threadSMR.hpp.
 */
#pragma once

#include "hotspot/vm.h"

bool hs_list_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error);
void hs_identify_thread(struct js_runtime *runtime, struct jitscope_thread *thread);
