/* The state that lasts from one of a debugger's stops to the next. */
#pragma once

#include "debugger/symbol_set.h"
#include "debugger/thread_cache.h"
#include "jitscope_debugger.h"
#include "walk/walker.h"

struct jitscope_debugger {
    struct js_runtime *runtime;
    struct js_target *target;
    struct js_walker *walker;
    struct js_symbol_set *symbols;
    struct js_thread_cache *thread_cache;
    GPtrArray *stale, *fresh; /* the paths that the last update returned */
    GHashTable *handles;      /* thread handles by tid, as last listed */
};

jitscope_debugger *js_debugger_create(struct js_walker *walker, const char *directory);
