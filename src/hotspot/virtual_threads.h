/*
 * Lists virtual threads. The VM has no list of them, so they are found in the Java heap, through
 * the thread containers (jdk.internal.vm.ThreadContainers) that the JDK's own thread dumps use.
 */
#pragma once

#include "hotspot/vm.h"

/* THREADS holds the platform threads. Appends the virtual threads that are not mounted. */
bool hs_list_virtual_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error);
bool hs_may_have_virtual_threads(struct js_runtime *runtime);
