/*
 * Avoids walking every thread at each of a debugger's stops. Most stacks do not change between
 * stops, and many of them need the same symbols. Only one thread of each such group is walked for
 * the symbol update. The others are walked when the debugger unwinds them.
 */
#pragma once

#include "model/runtime.h"

struct js_thread_cache;

struct js_thread_cache *js_thread_cache_create(void);
void js_thread_cache_destroy(struct js_thread_cache *cache);

/* Appends to CHOSEN those of THREADS that must be walked. */
void js_thread_cache_select(struct js_thread_cache *cache, struct js_runtime *runtime,
                            const GPtrArray *threads, GPtrArray *chosen);
/* Records the hash of the symbols that THREAD needs. Threads with equal hashes form a group. */
void js_thread_cache_set_hash(struct js_thread_cache *cache, const struct jitscope_thread *thread,
                              uint64_t symbols_hash);
