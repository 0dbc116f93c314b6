/* Labels a running JVM's threads by name. Names can change, so they are cached only briefly. */
#pragma once

#include "model/runtime.h"

/* Returns "[main tid=4711]", which the caller frees, or nullptr if the thread has ended. */
char *js_thread_label(struct js_runtime *runtime, int tid);
/* Drops the cached threads. Call it after each batch, since the JVM has run meanwhile. */
void js_thread_names_expire(struct js_runtime *runtime);
