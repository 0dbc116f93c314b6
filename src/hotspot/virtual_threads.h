/* The VM keeps no list of virtual threads. The class library does, for its own thread dumps. */
#pragma once

#include "hotspot/vm.h"

/* THREADS holds the platform threads. Appends the virtual ones that are not mounted on those. */
bool hs_list_virtual_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error);
