#include "dwarf/meanings.h"

/* That of the last frame at a site. The next one mostly has its variables in the same places. */
struct last_meaning {
    struct js_meaning *meaning;
    bool is_for_all;
    const char *places;
    size_t places_size;
};

void js_meanings_init(struct js_meanings *meanings, struct js_runtime *runtime)
{
    *meanings = (struct js_meanings){
        .runtime = runtime,
        .all = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                     g_free),
        .class_names = g_ptr_array_new_with_free_func(g_free),
        .known_names = g_hash_table_new(g_str_hash, g_str_equal),
        .holders = g_hash_table_new(nullptr, nullptr),
        .by_site = g_hash_table_new(nullptr, nullptr),
        .places = g_string_new(nullptr),
    };
}

void js_meanings_forget(struct js_meanings *meanings)
{
    g_hash_table_remove_all(meanings->by_site);
    js_arena_reset(&meanings->arena);
}

void js_meanings_clear(struct js_meanings *meanings)
{
    js_arena_clear(&meanings->arena);
    g_string_free(meanings->places, true);
    g_hash_table_unref(meanings->by_site);
    g_hash_table_unref(meanings->holders);
    g_hash_table_unref(meanings->known_names);
    g_ptr_array_unref(meanings->class_names);
    g_hash_table_unref(meanings->all);
}

static void note_class_names(struct js_meanings *meanings, const struct js_description *description)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    js_description_classes(description, names);
    GHashTableIter each;
    gpointer name;
    for (g_hash_table_iter_init(&each, names); g_hash_table_iter_next(&each, &name, nullptr);) {
        if (g_hash_table_contains(meanings->known_names, name))
            continue;
        char *copy = g_strdup(name);
        g_ptr_array_add(meanings->class_names, copy);
        g_hash_table_add(meanings->known_names, copy);
        meanings->has_new_classes = true;
    }
}

static struct js_meaning *intern(struct js_meanings *meanings,
                                 const struct js_description *description)
{
    for (size_t i = 0; i < description->site->scope_count; i++)
        meanings->has_new_classes |= g_hash_table_add(
            meanings->holders, js_key(description->site->scopes[i].method->holder));
    GString *bytes = g_string_sized_new(256);
    js_description_fingerprint(description, bytes);
    g_autoptr(GBytes) fingerprint = g_string_free_to_bytes(bytes);
    struct js_meaning *meaning = g_hash_table_lookup(meanings->all, fingerprint);
    if (!meaning) {
        note_class_names(meanings, description);
        meaning = g_new0(struct js_meaning, 1);
        meaning->serial = ++meanings->made;
        g_hash_table_insert(meanings->all, g_steal_pointer(&fingerprint), meaning);
    }
    return meaning;
}

struct js_meaning *js_meaning_of(struct js_meanings *meanings, const struct js_frame *frame)
{
    struct last_meaning *last = g_hash_table_lookup(meanings->by_site, frame->site);
    if (last && last->is_for_all && !frame->has_field_references)
        return last->meaning;
    struct js_description description = js_describe(meanings->runtime, frame, &meanings->arena);
    GString *places = g_string_truncate(meanings->places, 0);
    js_description_places(&description, places);
    if (last && last->places_size == places->len &&
        memcmp(last->places, places->str, places->len) == 0)
        return last->meaning;
    struct last_meaning now = {
        intern(meanings, &description), js_description_is_shared(meanings->runtime, frame),
        js_arena_copy(&meanings->arena, places->str, places->len), places->len};
    g_hash_table_insert(meanings->by_site, frame->site,
                        js_arena_copy(&meanings->arena, &now, sizeof now));
    return now.meaning;
}

static gboolean is_unused(gpointer, gpointer meaning, gpointer)
{
    return !((struct js_meaning *)meaning)->example;
}

void js_meanings_drop_unused(struct js_meanings *meanings)
{
    g_hash_table_foreach_remove(meanings->all, is_unused, nullptr);
    g_hash_table_remove_all(meanings->by_site);
}
