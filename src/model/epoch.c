#include "model/epoch.h"

void js_hash_table_cache_init(void *table)
{
    *(GHashTable **)table = g_hash_table_new(nullptr, nullptr);
}

void js_hash_table_cache_clear(void *table)
{
    g_hash_table_unref(*(GHashTable **)table);
}

void *js_epoch_add_cache(struct js_epoch *epoch, const struct js_cache_type *type)
{
    struct js_cache *cache = g_malloc0(sizeof *cache + type->size);
    cache->type = type;
    cache->next = epoch->caches;
    epoch->caches = cache;
    if (type->init)
        type->init(cache->contents);
    return cache->contents;
}

void js_epoch_drop_caches(struct js_epoch *epoch, const struct js_cache_type *type)
{
    for (struct js_cache **link = &epoch->caches, *cache; (cache = *link);) {
        if (type && cache->type != type) {
            link = &cache->next;
            continue;
        }
        *link = cache->next;
        if (cache->type->clear)
            cache->type->clear(cache->contents);
        g_free(cache);
    }
}

void js_epoch_restart(struct js_epoch *epoch)
{
    js_epoch_drop_caches(epoch, nullptr);
    js_arena_reset(&epoch->arena);
    epoch->lacks_names = false;
}

void js_epoch_clear(struct js_epoch *epoch)
{
    js_epoch_drop_caches(epoch, nullptr);
    js_arena_clear(&epoch->arena);
}
