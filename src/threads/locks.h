/* Finds the monitors that a thread's frames hold or wait for. */
#pragma once

#include "walk/walker.h"

/* Walks THREAD, which must have been identified, and fills in its locks. Later calls do nothing. */
void js_find_locks(struct js_walker *walker, struct jitscope_thread *thread);
