/* The names of a running JVM's threads. They can change, so each is good for a short while. */
#pragma once

#include "model/runtime.h"

/* "[main tid=4711]". The caller frees it. nullptr if the thread has ended. */
char *js_thread_label(struct js_runtime *runtime, int tid);
/* Call it whenever the JVM has run on. */
void js_thread_names_expire(struct js_runtime *runtime);
