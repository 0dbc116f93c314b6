#include "debugger/frame_symbols.h"

/* The symbols of the last frame seen at a site. The next frame there mostly has the same ones. */
struct last_symbols {
    struct js_frame_symbols *symbols;
    bool is_shared; /* every frame at the site on a thread's stack has these symbols */
    const char *location_key;
    size_t location_key_size;
};

static const struct js_cache_type by_site_type = JS_HASH_TABLE_CACHE;

void js_symbols_table_init(struct js_symbols_table *table, struct js_runtime *runtime)
{
    *table = (struct js_symbols_table){
        .runtime = runtime,
        .all = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                     g_free),
        .class_names = g_ptr_array_new_with_free_func(g_free),
        .known_names = g_hash_table_new(g_str_hash, g_str_equal),
        .holders = g_hash_table_new(nullptr, nullptr),
        .location_key = g_string_new(nullptr),
    };
}

void js_symbols_table_clear(struct js_symbols_table *table)
{
    g_string_free(table->location_key, true);
    js_epoch_drop_caches(table->runtime->epoch, &by_site_type);
    g_hash_table_unref(table->holders);
    g_hash_table_unref(table->known_names);
    g_ptr_array_unref(table->class_names);
    g_hash_table_unref(table->all);
}

static void note_class_names(struct js_symbols_table *table,
                             const struct js_description *description)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    js_description_classes(description, names);
    GHashTableIter each;
    gpointer name;
    for (g_hash_table_iter_init(&each, names); g_hash_table_iter_next(&each, &name, nullptr);) {
        if (g_hash_table_contains(table->known_names, name))
            continue;
        char *copy = g_strdup(name);
        g_ptr_array_add(table->class_names, copy);
        g_hash_table_add(table->known_names, copy);
        table->has_new_classes = true;
    }
}

static struct js_frame_symbols *intern(struct js_symbols_table *table,
                                       const struct js_description *description)
{
    for (size_t i = 0; i < description->site->scope_count; i++)
        table->has_new_classes |=
            g_hash_table_add(table->holders, js_key(description->site->scopes[i].method->holder));
    GString *bytes = g_string_sized_new(256);
    js_description_fingerprint(description, bytes);
    g_autoptr(GBytes) fingerprint = g_string_free_to_bytes(bytes);
    struct js_frame_symbols *symbols = g_hash_table_lookup(table->all, fingerprint);
    if (!symbols) {
        note_class_names(table, description);
        symbols = g_new0(struct js_frame_symbols, 1);
        symbols->serial = ++table->last_serial;
        g_hash_table_insert(table->all, g_steal_pointer(&fingerprint), symbols);
    }
    return symbols;
}

struct js_frame_symbols *js_symbols_table_lookup(struct js_symbols_table *table,
                                                 const struct js_frame *frame)
{
    struct js_epoch *epoch = table->runtime->epoch;
    GHashTable *by_site = *(GHashTable **)js_epoch_cache(epoch, &by_site_type);
    struct last_symbols *last = g_hash_table_lookup(by_site, frame->site);
    /* A frame that is saved in the heap may encode its references differently. */
    if (last && last->is_shared && !frame->has_field_references)
        return last->symbols;
    struct js_description description = js_describe(table->runtime, frame, &epoch->arena);
    GString *location_key = g_string_truncate(table->location_key, 0);
    js_description_location_key(&description, location_key);
    if (last && last->location_key_size == location_key->len &&
        memcmp(last->location_key, location_key->str, location_key->len) == 0)
        return last->symbols;
    struct last_symbols now = {
        intern(table, &description), js_description_is_shared(table->runtime, frame),
        js_arena_copy(&epoch->arena, location_key->str, location_key->len), location_key->len};
    g_hash_table_insert(by_site, frame->site, js_arena_copy(&epoch->arena, &now, sizeof now));
    return now.symbols;
}

static gboolean is_unused(gpointer, gpointer symbols, gpointer)
{
    return !((struct js_frame_symbols *)symbols)->example;
}

void js_symbols_table_drop_unused(struct js_symbols_table *table)
{
    g_hash_table_foreach_remove(table->all, is_unused, nullptr);
    js_epoch_drop_caches(table->runtime->epoch, &by_site_type);
}
