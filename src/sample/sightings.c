#include "sample/sightings.h"

struct sighting {
    uint64_t hash;
    struct js_unloading_steps steps;
};

struct js_sightings {
    GMutex mutex;
    GHashTable *by_address;
};

struct js_sightings *js_sightings_create(void)
{
    struct js_sightings *sightings = g_new(struct js_sightings, 1);
    g_mutex_init(&sightings->mutex);
    sightings->by_address = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    return sightings;
}

void js_sightings_destroy(struct js_sightings *sightings)
{
    g_hash_table_unref(sightings->by_address);
    g_mutex_clear(&sightings->mutex);
    g_free(sightings);
}

struct js_unloading_steps js_sight(struct js_sightings *sightings, struct js_identity what,
                                   struct js_unloading_steps now)
{
    constexpr guint MAX_SIGHTINGS = 1 << 18;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&sightings->mutex);
    struct sighting *first = g_hash_table_lookup(sightings->by_address, js_key(what.address));
    if (first && first->hash == what.hash) {
        /* The two threads may report their sightings out of order. */
        first->steps = js_earlier_steps(first->steps, now);
        return first->steps;
    }
    if (g_hash_table_size(sightings->by_address) == MAX_SIGHTINGS)
        g_hash_table_remove_all(sightings->by_address);
    g_hash_table_insert(sightings->by_address, js_key(what.address),
                        g_memdup2(&(struct sighting){what.hash, now}, sizeof(struct sighting)));
    return now;
}
