/* Gathers what a core says about why its process died. */
#pragma once

#include "walk/walker.h"

/* THREAD is the one that got the final signal. The result is in the runtime's arena. */
const struct js_crash *js_examine_crash(struct js_walker *walker, struct jitscope_thread *thread);
