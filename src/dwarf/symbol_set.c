#include "dwarf/symbol_set.h"

#include <unistd.h>

#include "dwarf/class_types.h"
#include "dwarf/elf.h"
#include "dwarf/expression.h"
#include "dwarf/functions.h"

enum { MAX_FILES = 16, SHADOW_STRIDE = 16 };

/* A distinct description. Equal ones are the same object, so they compare by address. */
struct meaning {
    uint64_t serial;

    /* While it is on a stack in this look at the target. */
    const struct js_frame *example;
    bool needs_shadow;

    uint64_t shadow; /* its pc, or 0 */
    const char *shadow_file;
};

/* That of the last frame at a site. The next one mostly has its variables in the same places. */
struct last_meaning {
    struct meaning *meaning;
    bool is_for_all;
    const char *places;
    size_t places_size;
};

/* A piece of code, either as the stacks want it or as a file has it. */
struct piece {
    const struct js_code *code; /* if wanted */
    uint64_t start, end;
    int id;
    char *name;
    GHashTable *sites; /* of meanings by pc; NULL where a frame needs there to be none */
    const char *file;  /* if loaded */
};

struct js_symbol_set {
    struct js_runtime *runtime;
    char *directory;
    unsigned serial;
    uint64_t next_shadow, meanings_made;
    bool has_failed;      /* to write a file, which the tables below take for loaded */
    GHashTable *meanings; /* by fingerprint */
    GHashTable *loaded;   /* of pieces, by start */
    GPtrArray *files;     /* their paths, which the structures above point to */

    /* One file defines the classes that the others name. */
    struct {
        GPtrArray *names;
        GHashTable *known_names;
        GHashTable *holders; /* of the methods met. A new one may be a namesake with other fields */
        const char *file;
        bool has_grown;
    } classes;

    /* For one look at the target. */
    GHashTable *site_meanings; /* of last_meanings */
    GString *places;
    struct js_arena arena;
};

static void free_piece(gpointer data)
{
    struct piece *piece = data;
    g_hash_table_unref(piece->sites);
    g_free(piece->name);
    g_free(piece);
}

static GHashTable *new_piece_table(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_piece);
}

struct js_symbol_set *js_symbol_set_create(struct js_runtime *runtime, const char *directory)
{
    struct js_symbol_set *set = g_new0(struct js_symbol_set, 1);
    set->runtime = runtime;
    set->directory = g_strdup(directory);
    set->next_shadow = JS_SHADOW_BASE + 1;
    set->meanings =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    set->loaded = new_piece_table();
    set->files = g_ptr_array_new_with_free_func(g_free);
    set->site_meanings = g_hash_table_new(NULL, NULL);
    set->places = g_string_new(NULL);
    set->classes.names = g_ptr_array_new_with_free_func(g_free);
    set->classes.known_names = g_hash_table_new(g_str_hash, g_str_equal);
    set->classes.holders = g_hash_table_new(NULL, NULL);
    return set;
}

void js_symbol_set_forget(struct js_symbol_set *set)
{
    g_hash_table_remove_all(set->site_meanings);
    js_arena_clear(&set->arena);
}

void js_symbol_set_destroy(struct js_symbol_set *set)
{
    for (guint i = 0; i < set->files->len; i++)
        unlink(set->files->pdata[i]);
    js_arena_clear(&set->arena);
    g_hash_table_unref(set->site_meanings);
    g_string_free(set->places, TRUE);
    g_hash_table_unref(set->classes.holders);
    g_hash_table_unref(set->classes.known_names);
    g_ptr_array_unref(set->classes.names);
    g_hash_table_unref(set->meanings);
    g_hash_table_unref(set->loaded);
    g_ptr_array_unref(set->files);
    g_free(set->directory);
    g_free(set);
}

static void note_class_names(struct js_symbol_set *set, const struct js_description *description)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    js_description_classes(description, names);
    GHashTableIter each;
    gpointer name;
    for (g_hash_table_iter_init(&each, names); g_hash_table_iter_next(&each, &name, NULL);) {
        if (g_hash_table_contains(set->classes.known_names, name))
            continue;
        char *copy = g_strdup(name);
        g_ptr_array_add(set->classes.names, copy);
        g_hash_table_add(set->classes.known_names, copy);
        set->classes.has_grown = true;
    }
}

static struct meaning *intern(struct js_symbol_set *set, const struct js_description *description)
{
    for (size_t i = 0; i < description->site->scope_count; i++)
        set->classes.has_grown |= g_hash_table_add(
            set->classes.holders, js_key(description->site->scopes[i].method->holder));
    GString *bytes = g_string_sized_new(256);
    js_description_fingerprint(description, bytes);
    g_autoptr(GBytes) fingerprint = g_string_free_to_bytes(bytes);
    struct meaning *meaning = g_hash_table_lookup(set->meanings, fingerprint);
    if (!meaning) {
        note_class_names(set, description);
        meaning = g_new0(struct meaning, 1);
        meaning->serial = ++set->meanings_made;
        g_hash_table_insert(set->meanings, g_steal_pointer(&fingerprint), meaning);
    }
    return meaning;
}

static struct meaning *meaning_of(struct js_symbol_set *set, const struct js_frame *frame)
{
    struct last_meaning *last = g_hash_table_lookup(set->site_meanings, frame->site);
    if (last && last->is_for_all && !frame->has_field_references)
        return last->meaning;
    struct js_description description = js_describe(set->runtime, frame, &set->arena);
    GString *places = g_string_truncate(set->places, 0);
    js_description_places(&description, places);
    if (last && last->places_size == places->len &&
        memcmp(last->places, places->str, places->len) == 0)
        return last->meaning;
    struct last_meaning now = {intern(set, &description),
                               js_description_is_shared(set->runtime, frame),
                               js_arena_copy(&set->arena, places->str, places->len), places->len};
    g_hash_table_insert(set->site_meanings, frame->site,
                        js_arena_copy(&set->arena, &now, sizeof now));
    return now.meaning;
}

static struct meaning *site_of(const struct piece *piece, uint64_t pc)
{
    return g_hash_table_lookup(piece->sites, js_key(pc));
}

uint64_t js_symbol_set_shadow(struct js_symbol_set *set, const struct js_frame *frame)
{
    if (!frame->site)
        return 0;
    const struct piece *piece = g_hash_table_lookup(set->loaded, js_key(frame->code->start));
    if (!frame->is_in_heap && piece && site_of(piece, frame->pc))
        return 0;
    return meaning_of(set, frame)->shadow;
}

static struct piece *wanted_piece(GHashTable *wanted, const struct js_code *code)
{
    struct piece *piece = g_hash_table_lookup(wanted, js_key(code->start));
    if (!piece) {
        piece = g_new(struct piece, 1);
        *piece = (struct piece){code,     code->start,          code->end,
                                code->id, g_strdup(code->name), g_hash_table_new(NULL, NULL),
                                NULL};
        g_hash_table_insert(wanted, js_key(code->start), piece);
    }
    return piece;
}

/* Frames that need different things of the same bytes all get shadows instead. */
static void claim_pc(struct piece *piece, uint64_t pc, struct meaning *meaning)
{
    gpointer other;
    if (g_hash_table_lookup_extended(piece->sites, js_key(pc), NULL, &other) && other == meaning)
        return;
    bool is_contested = false;
    for (uint64_t near = pc - 1; near <= pc + 1; near++) {
        if (!g_hash_table_lookup_extended(piece->sites, js_key(near), NULL, &other))
            continue;
        is_contested = true;
        if (other)
            ((struct meaning *)other)->needs_shadow = true;
        g_hash_table_insert(piece->sites, js_key(near), NULL);
    }
    if (is_contested && meaning)
        meaning->needs_shadow = true;
    g_hash_table_insert(piece->sites, js_key(pc), is_contested ? NULL : meaning);
}

/* Returns a hash of what it asked for. */
static uint64_t want_frame(struct js_symbol_set *set, GHashTable *wanted,
                           const struct js_frame *frame)
{
    struct meaning *meaning = frame->site ? meaning_of(set, frame) : NULL;
    bool needs_shadow = frame->is_displaced || frame->is_in_heap;
    if (meaning) {
        meaning->example = frame;
        meaning->needs_shadow |= needs_shadow;
    }
    struct piece *piece = wanted_piece(wanted, frame->code);
    if (frame->code->method && !frame->is_in_heap)
        claim_pc(piece, frame->pc, needs_shadow ? NULL : meaning);
    return js_hash(frame->pc) + (meaning ? meaning->serial : 0) * 2 + needs_shadow;
}

static void gather(struct js_symbol_set *set, const GPtrArray *threads, uint64_t *needs,
                   GHashTable *wanted)
{
    GHashTableIter each;
    gpointer meaning;
    g_hash_table_iter_init(&each, set->meanings);
    while (g_hash_table_iter_next(&each, NULL, &meaning)) {
        ((struct meaning *)meaning)->example = NULL;
        ((struct meaning *)meaning)->needs_shadow = false;
    }
    for (guint i = 0; i < threads->len; i++) {
        const struct jitscope_thread *thread = threads->pdata[i];
        needs[i] = 1;
        for (size_t j = 0; j < thread->walked.machine_frame_count; j++) {
            const struct js_frame *frame = &thread->walked.machine_frames[j];
            if (frame->code)
                needs[i] = js_hash(needs[i] ^ needs[i] >> 32) + want_frame(set, wanted, frame);
        }
    }
}

/* Code is freed, and its address used again. */
static bool still_exists(const struct js_symbol_set *set, const struct piece *loaded)
{
    g_autoptr(js_error) error = NULL;
    const struct js_code *code = set->runtime->ops->code_at(set->runtime, loaded->start, &error);
    return code && code->start == loaded->start && code->end == loaded->end &&
           code->id == loaded->id && strcmp(code->name, loaded->name) == 0;
}

static bool serves(const struct piece *loaded, const struct piece *wanted)
{
    GHashTableIter each;
    gpointer key, meaning;
    g_hash_table_iter_init(&each, wanted->sites);
    while (g_hash_table_iter_next(&each, &key, &meaning)) {
        uint64_t pc = GPOINTER_TO_SIZE(key);
        if (site_of(loaded, pc) != meaning || site_of(loaded, pc - 1) || site_of(loaded, pc + 1))
            return false;
    }
    return true;
}

/* Takes out of WANTED the pieces that are new or have changed, and notes the files they spoil. */
static GHashTable *take_changes(struct js_symbol_set *set, GHashTable *wanted, GHashTable *spoiled)
{
    GHashTableIter each;
    gpointer start, value;
    g_hash_table_iter_init(&each, set->loaded);
    while (g_hash_table_iter_next(&each, &start, &value)) {
        const struct piece *now = g_hash_table_lookup(wanted, start);
        if (!still_exists(set, value) || (now && !serves(value, now))) {
            g_hash_table_add(spoiled, (char *)((struct piece *)value)->file);
            g_hash_table_iter_remove(&each);
        }
    }
    GHashTable *changes = new_piece_table();
    g_hash_table_iter_init(&each, wanted);
    while (g_hash_table_iter_next(&each, &start, &value)) {
        if (!g_hash_table_contains(set->loaded, start)) {
            g_hash_table_insert(changes, start, value);
            g_hash_table_iter_steal(&each);
        }
    }
    return changes;
}

static gboolean is_in_spoiled_file(G_GNUC_UNUSED gpointer start, gpointer piece, gpointer spoiled)
{
    return g_hash_table_contains(spoiled, ((struct piece *)piece)->file);
}

static gboolean is_loaded(gpointer start, G_GNUC_UNUSED gpointer piece, gpointer loaded)
{
    return g_hash_table_contains(loaded, start);
}

static void drop_files(struct js_symbol_set *set, GHashTable *spoiled, GPtrArray *stale)
{
    bool drops_all = g_hash_table_size(spoiled) == set->files->len;
    g_hash_table_foreach_remove(set->loaded, is_in_spoiled_file, spoiled);
    GHashTableIter each;
    gpointer value;
    g_hash_table_iter_init(&each, set->meanings);
    while (g_hash_table_iter_next(&each, NULL, &value)) {
        struct meaning *meaning = value;
        if (g_hash_table_contains(spoiled, meaning->shadow_file))
            *meaning =
                (struct meaning){meaning->serial, meaning->example, meaning->needs_shadow, 0, NULL};
        if (drops_all && !meaning->example)
            g_hash_table_iter_remove(&each);
    }
    if (drops_all)
        g_hash_table_remove_all(set->site_meanings);
    for (guint i = set->files->len; i-- > 0;) {
        if (g_hash_table_contains(spoiled, set->files->pdata[i]))
            g_ptr_array_add(stale, g_ptr_array_steal_index(set->files, i));
    }
}

static struct js_described_site describe(struct js_symbol_set *set, uint64_t pc,
                                         const struct meaning *meaning)
{
    return (struct js_described_site){pc, js_describe(set->runtime, meaning->example, &set->arena)};
}

static void add_functions(struct js_symbol_set *set, const struct piece *piece, GArray *functions)
{
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct js_described_site));
    GHashTableIter each;
    gpointer pc, meaning;
    g_hash_table_iter_init(&each, piece->sites);
    while (g_hash_table_iter_next(&each, &pc, &meaning)) {
        if (meaning)
            g_array_append_vals(
                sites, (struct js_described_site[]){describe(set, GPOINTER_TO_SIZE(pc), meaning)},
                1);
    }
    js_split_code(piece->code, sites, &set->arena, functions);
}

static struct js_function shadow_function(struct js_symbol_set *set, const struct meaning *meaning)
{
    struct js_described_site site = describe(set, meaning->shadow, meaning);
    const struct js_site *model = site.description.site;
    const struct js_method *method = model->scopes[model->scope_count - 1].method;
    return (struct js_function){site.pc - 1,
                                site.pc + 1,
                                method->full_name,
                                method,
                                js_arena_copy(&set->arena, &site, sizeof site),
                                1,
                                NULL};
}

static char *next_path(struct js_symbol_set *set)
{
    return g_strdup_printf("%s/java-%u.debug", set->directory, ++set->serial);
}

/* The file has FUNCTIONS, or if that is NULL the classes. */
static void write_file(struct js_symbol_set *set, const GArray *functions, char *path,
                       GPtrArray *fresh, js_error **error)
{
    struct js_producer producer;
    js_producer_init(&producer, set->serial, error);
    if (functions) {
        js_add_functions(&producer, set->runtime, functions, true);
        js_producer_end_unit(&producer);
    } else {
        js_add_class_types(&producer, set->runtime, set->classes.names);
    }
    g_ptr_array_add(set->files, path);
    if (js_write_elf(&producer, path, error))
        g_ptr_array_add(fresh, g_strdup(path));
    js_producer_clear(&producer);
}

/* Empties PIECES. */
static void write_pieces(struct js_symbol_set *set, GHashTable *pieces, GPtrArray *fresh,
                         js_error **error)
{
    if (*error || !g_hash_table_size(pieces))
        return;
    char *path = next_path(set);
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(struct js_function));
    GHashTableIter each;
    gpointer start, piece;
    g_hash_table_iter_init(&each, pieces);
    while (g_hash_table_iter_next(&each, &start, &piece)) {
        add_functions(set, piece, functions);
        ((struct piece *)piece)->file = path;
        g_hash_table_insert(set->loaded, start, piece);
        g_hash_table_iter_steal(&each);
    }
    write_file(set, functions, path, fresh, error);
}

static void write_shadows(struct js_symbol_set *set, GPtrArray *fresh, js_error **error)
{
    char *path = NULL;
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(struct js_function));
    GHashTableIter each;
    gpointer value;
    g_hash_table_iter_init(&each, set->meanings);
    while (!*error && g_hash_table_iter_next(&each, NULL, &value)) {
        struct meaning *meaning = value;
        if (!meaning->needs_shadow || meaning->shadow)
            continue;
        meaning->shadow_file = path = path ? path : next_path(set);
        meaning->shadow = set->next_shadow += SHADOW_STRIDE;
        struct js_function function = shadow_function(set, meaning);
        g_array_append_val(functions, function);
    }
    if (path)
        write_file(set, functions, path, fresh, error);
}

static void spoil_all(const struct js_symbol_set *set, GHashTable *spoiled)
{
    for (guint i = 0; i < set->files->len; i++)
        g_hash_table_add(spoiled, set->files->pdata[i]);
}

bool js_symbol_set_update(struct js_symbol_set *set, const GPtrArray *threads, uint64_t *needs,
                          GPtrArray *stale, GPtrArray *fresh, js_error **error)
{
    g_autoptr(GHashTable) wanted = new_piece_table();
    g_autoptr(GHashTable) spoiled = g_hash_table_new(NULL, NULL);
    gather(set, threads, needs, wanted);
    g_autoptr(GHashTable) changes = take_changes(set, wanted, spoiled);
    if (set->files->len >= MAX_FILES || set->has_failed)
        spoil_all(set, spoiled);
    bool has_classes = js_can_follow_references(set->runtime);
    if (set->classes.file && (set->classes.has_grown || !has_classes))
        g_hash_table_add(spoiled, (char *)set->classes.file);
    if (g_hash_table_contains(spoiled, set->classes.file))
        set->classes.file = NULL;
    drop_files(set, spoiled, stale);

    /* What changed is likely to change again, so it does not share a file with what stayed. */
    g_hash_table_foreach_remove(wanted, is_loaded, set->loaded);
    write_pieces(set, wanted, fresh, error);
    write_pieces(set, changes, fresh, error);
    write_shadows(set, fresh, error);
    if (has_classes && !set->classes.file && set->classes.names->len && !*error) {
        char *path = next_path(set);
        set->classes.file = path;
        write_file(set, NULL, path, fresh, error);
    }
    set->classes.has_grown = false;
    set->has_failed = *error;
    return !*error;
}
