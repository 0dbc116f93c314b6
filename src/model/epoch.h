/*
 * An epoch owns everything that was decoded from a target over some stretch of time: the arena that
 * holds the data, and every cache that points into that arena. So no cache can outlive what it
 * points to. A pause, a report outside a pause, a perf map, a jitdump and a recorder each have
 * their own epoch, so that none frees another's data.
 */
#pragma once

#include "base/arena.h"

/* Any file may define a type of cache. An epoch has at most one cache of each type. */
struct js_cache_type {
    size_t size;
    void (*init)(void *cache);  /* gets zeroed memory; may be nullptr */
    void (*clear)(void *cache); /* may be nullptr */
};

/* Initializes a js_cache_type whose cache is a GHashTable *, keyed by pointer or js_key(). */
#define JS_HASH_TABLE_CACHE                                                                        \
    {sizeof(GHashTable *), js_hash_table_cache_init, js_hash_table_cache_clear}
void js_hash_table_cache_init(void *table);
void js_hash_table_cache_clear(void *table);

/* A zeroed epoch is ready for use. */
struct js_epoch {
    struct js_arena arena;
    struct js_cache {
        const struct js_cache_type *type;
        struct js_cache *next;
        alignas(max_align_t) char contents[];
    } *caches;
    bool lacks_names; /* a name in the Java heap was unreadable; a retry may succeed */
};

void *js_epoch_add_cache(struct js_epoch *epoch, const struct js_cache_type *type);

/* Returns the cache of this TYPE, which is created on first use. */
static inline void *js_epoch_cache(struct js_epoch *epoch, const struct js_cache_type *type)
{
    for (struct js_cache *cache = epoch->caches; cache; cache = cache->next) {
        if (cache->type == type)
            return cache->contents;
    }
    return js_epoch_add_cache(epoch, type);
}

/* Drops the cache of this TYPE, or with nullptr all of them. What is in the arena stays valid. */
void js_epoch_drop_caches(struct js_epoch *epoch, const struct js_cache_type *type);

/* Both free all decoded data. A restart keeps the arena's blocks, which saves page faults. */
void js_epoch_restart(struct js_epoch *epoch);
void js_epoch_clear(struct js_epoch *epoch);
