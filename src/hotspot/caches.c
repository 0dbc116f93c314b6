#include "hotspot/caches.h"

#define ADDRESS_KEYED_TABLES(caches)                                                               \
    &(caches)->symbols, &(caches)->classes, &(caches)->methods, &(caches)->blobs,                  \
        &(caches)->class_names, &(caches)->pc_infos, &(caches)->approximate_sites,                 \
        &(caches)->interpreter_sites, &(caches)->variable_lists,                                   \
        &(caches)->complete_frame_branches, &(caches)->flow_graphs

static void init(void *data)
{
    struct hs_caches *caches = data;
    GHashTable **tables[] = {ADDRESS_KEYED_TABLES(caches)};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *tables[i] = g_hash_table_new(nullptr, nullptr);
}

static void clear(void *data)
{
    struct hs_caches *caches = data;
    GHashTable **tables[] = {ADDRESS_KEYED_TABLES(caches), &caches->class_index, &caches->monitors,
                             &caches->guests};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_clear_pointer(tables[i], g_hash_table_unref);
    g_clear_pointer(&caches->routines, g_array_unref);
}

const struct js_cache_type hs_cache_type = {sizeof(struct hs_caches), init, clear};
