/*
 * Between a debugger's stops most threads do not change, and many of those need the same symbols.
 * One of each such group stands for the rest, which need no walk until they are asked about.
 */
#pragma once

#include "model/runtime.h"

struct js_thread_cache;

struct js_thread_cache *js_thread_cache_create(void);
void js_thread_cache_destroy(struct js_thread_cache *cache);

/* Appends to CHOSEN those of THREADS that must be walked. */
void js_thread_cache_select(struct js_thread_cache *cache, struct js_runtime *runtime,
                            const GPtrArray *threads, GPtrArray *chosen);
/* Threads that were walked need the same symbols if their SYMBOLS_HASH are equal. */
void js_thread_cache_set_hash(struct js_thread_cache *cache, const struct jitscope_thread *thread,
                              uint64_t symbols_hash);
