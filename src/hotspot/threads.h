#pragma once

#include "hotspot/vm.h"

bool hs_list_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error);
void hs_identify_thread(struct js_runtime *runtime, struct jitscope_thread *thread);
