#include "debugger/symbol_set.h"

#include <unistd.h>

#include "code/pc_ranges.h"
#include "debugger/frame_symbols.h"
#include "dwarf/class_types.h"
#include "dwarf/elf.h"
#include "dwarf/expression.h"
#include "dwarf/functions.h"

constexpr int MAX_FILES = 16;
constexpr int SHADOW_STRIDE = 16;

/* The symbols of one js_code: either those that the stacks want, or those that a file has. */
struct code_symbols {
    const struct js_code *code; /* valid only in the update that wanted it */
    uint64_t start, end;
    int id;
    char *name;
    /* js_frame_symbols by pc. nullptr marks a pc that must have none, as its frames use shadows. */
    GHashTable *sites;
    const char *file; /* nullptr until written */
};

struct js_symbol_set {
    struct js_runtime *runtime;
    struct js_symbols_table table;
    char *directory;
    unsigned serial;
    uint64_t next_shadow;
    bool has_failed;        /* a write failed, so LOADED may name a missing file */
    GHashTable *loaded;     /* code_symbols, by start address */
    GPtrArray *files;       /* owns the paths that other structures point to */
    const char *class_file; /* defines the classes that the other files declare */
};

static void free_entry(gpointer data)
{
    struct code_symbols *entry = data;
    g_hash_table_unref(entry->sites);
    g_free(entry->name);
    g_free(entry);
}

static GHashTable *new_code_table(void)
{
    return g_hash_table_new_full(nullptr, nullptr, nullptr, free_entry);
}

struct js_symbol_set *js_symbol_set_create(struct js_runtime *runtime, const char *directory)
{
    struct js_symbol_set *set = g_new0(struct js_symbol_set, 1);
    set->runtime = runtime;
    set->directory = g_strdup(directory);
    set->next_shadow = runtime->target->arch->shadow_base + 1;
    set->loaded = new_code_table();
    set->files = g_ptr_array_new_with_free_func(g_free);
    js_symbols_table_init(&set->table, runtime);
    return set;
}

void js_symbol_set_destroy(struct js_symbol_set *set)
{
    for (guint i = 0; i < set->files->len; i++)
        unlink(set->files->pdata[i]);
    js_symbols_table_clear(&set->table);
    g_hash_table_unref(set->loaded);
    g_ptr_array_unref(set->files);
    g_free(set->directory);
    g_free(set);
}

static struct js_frame_symbols *symbols_at(const struct code_symbols *entry, uint64_t pc)
{
    return g_hash_table_lookup(entry->sites, js_key(pc));
}

uint64_t js_symbol_set_shadow(struct js_symbol_set *set, const struct js_frame *frame)
{
    if (!frame->site)
        return 0;
    const struct code_symbols *entry = g_hash_table_lookup(set->loaded, js_key(frame->code->start));
    if (!frame->is_in_heap && entry && symbols_at(entry, frame->pc))
        return 0;
    return js_symbols_table_lookup(&set->table, frame)->shadow;
}

static struct code_symbols *wanted_entry(GHashTable *wanted, const struct js_code *code)
{
    struct code_symbols *entry = g_hash_table_lookup(wanted, js_key(code->start));
    if (!entry) {
        entry = g_new(struct code_symbols, 1);
        *entry = (struct code_symbols){
            code,     code->start,          code->end,
            code->id, g_strdup(code->name), g_hash_table_new(nullptr, nullptr),
            nullptr};
        g_hash_table_insert(wanted, js_key(code->start), entry);
    }
    return entry;
}

/*
 * A site covers its pc and the byte before, so sites at adjacent pcs overlap. Frames that need
 * different symbols for the same byte all get shadows instead.
 */
static void claim_pc(struct code_symbols *entry, uint64_t pc, struct js_frame_symbols *symbols)
{
    gpointer other;
    if (g_hash_table_lookup_extended(entry->sites, js_key(pc), nullptr, &other) && other == symbols)
        return;
    bool has_conflict = false;
    for (uint64_t near = pc - 1; near <= pc + 1; near++) {
        if (!g_hash_table_lookup_extended(entry->sites, js_key(near), nullptr, &other))
            continue;
        has_conflict = true;
        if (other)
            ((struct js_frame_symbols *)other)->needs_shadow = true;
        g_hash_table_insert(entry->sites, js_key(near), nullptr);
    }
    if (has_conflict && symbols)
        symbols->needs_shadow = true;
    g_hash_table_insert(entry->sites, js_key(pc), has_conflict ? nullptr : symbols);
}

/* Adds the symbols that FRAME needs to WANTED, and returns a hash of them. */
static uint64_t want_frame(struct js_symbol_set *set, GHashTable *wanted,
                           const struct js_frame *frame)
{
    struct js_frame_symbols *symbols =
        frame->site ? js_symbols_table_lookup(&set->table, frame) : nullptr;
    bool needs_shadow = frame->is_pc_ambiguous || frame->is_in_heap;
    if (symbols) {
        symbols->example = frame;
        symbols->needs_shadow |= needs_shadow;
    }
    struct code_symbols *entry = wanted_entry(wanted, frame->code);
    if (frame->code->method && !frame->is_in_heap)
        claim_pc(entry, frame->pc, needs_shadow ? nullptr : symbols);
    return js_hash(frame->pc) + (symbols ? symbols->serial : 0) * 2 + needs_shadow;
}

static void collect_wanted(struct js_symbol_set *set, const GPtrArray *threads,
                           uint64_t *symbols_hashes, GHashTable *wanted)
{
    GHashTableIter each;
    gpointer symbols;
    g_hash_table_iter_init(&each, set->table.all);
    while (g_hash_table_iter_next(&each, nullptr, &symbols)) {
        ((struct js_frame_symbols *)symbols)->example = nullptr;
        ((struct js_frame_symbols *)symbols)->needs_shadow = false;
    }
    for (guint i = 0; i < threads->len; i++) {
        const struct jitscope_thread *thread = threads->pdata[i];
        symbols_hashes[i] = 1;
        for (size_t j = 0; j < thread->walked.machine_frame_count; j++) {
            const struct js_frame *frame = &thread->walked.machine_frames[j];
            if (frame->code)
                symbols_hashes[i] = js_hash(symbols_hashes[i] ^ symbols_hashes[i] >> 32) +
                                    want_frame(set, wanted, frame);
        }
    }
}

/* The VM may have freed the code, and reused its address. */
static bool still_exists(const struct js_symbol_set *set, const struct code_symbols *loaded)
{
    g_autoptr(js_error) error = nullptr;
    const struct js_code *code = set->runtime->code->code_at(set->runtime, loaded->start, &error);
    return code && code->start == loaded->start && code->end == loaded->end &&
           code->id == loaded->id && strcmp(code->name, loaded->name) == 0;
}

static bool is_near_a_site(const struct code_symbols *entry, uint64_t pc)
{
    return g_hash_table_contains(entry->sites, js_key(pc - 1)) ||
           g_hash_table_contains(entry->sites, js_key(pc)) ||
           g_hash_table_contains(entry->sites, js_key(pc + 1));
}

static bool has_wanted_sites(const struct code_symbols *loaded, const struct code_symbols *wanted)
{
    GHashTableIter each;
    gpointer key, symbols;
    g_hash_table_iter_init(&each, wanted->sites);
    while (g_hash_table_iter_next(&each, &key, &symbols)) {
        uint64_t pc = GPOINTER_TO_SIZE(key);
        if (symbols_at(loaded, pc) != symbols || symbols_at(loaded, pc - 1) ||
            symbols_at(loaded, pc + 1))
            return false;
    }
    return true;
}

/*
 * Moves the entries that are new or have changed from WANTED to the result. Adds to OUTDATED each
 * file that has symbols for changed or freed code.
 */
static GHashTable *take_changes(struct js_symbol_set *set, GHashTable *wanted, GHashTable *outdated)
{
    GHashTableIter each;
    gpointer start, value;
    g_hash_table_iter_init(&each, set->loaded);
    while (g_hash_table_iter_next(&each, &start, &value)) {
        const struct code_symbols *now = g_hash_table_lookup(wanted, start);
        if (!still_exists(set, value) || (now && !has_wanted_sites(value, now))) {
            g_hash_table_add(outdated, (char *)((struct code_symbols *)value)->file);
            g_hash_table_iter_remove(&each);
        }
    }
    GHashTable *changes = new_code_table();
    g_hash_table_iter_init(&each, wanted);
    while (g_hash_table_iter_next(&each, &start, &value)) {
        if (!g_hash_table_contains(set->loaded, start)) {
            g_hash_table_insert(changes, start, value);
            g_hash_table_iter_steal(&each);
        }
    }
    return changes;
}

/*
 * If TOP's code is about to get a new file, adds sites for the instructions after TOP's pc. Then
 * most single steps need no further file.
 */
static void add_sites_for_stepping(struct js_symbol_set *set, GHashTable *changes,
                                   const struct js_frame *top)
{
    enum { MAX_BYTES_AHEAD = 200 };
    struct js_runtime *runtime = set->runtime;
    const struct code_symbols *entry = top->kind == JITSCOPE_FRAME_COMPILED && top->is_interrupted
                                           ? g_hash_table_lookup(changes, js_key(top->code->start))
                                           : nullptr;
    if (!entry)
        return;
    g_autoptr(GArray) pcs = g_array_new(false, false, sizeof(uint64_t));
    JS_DECODE(runtime->target, list_instructions, top->pc,
              MIN(top->pc + MAX_BYTES_AHEAD, entry->end), pcs);
    for (guint i = 0; i < pcs->len; i++) {
        g_autoptr(js_error) ignored = nullptr;
        struct js_frame *frame = js_arena_copy(&set->runtime->epoch->arena, top, sizeof *top);
        frame->pc = g_array_index(pcs, uint64_t, i);
        frame->site = runtime->code->site_at(runtime, top->code, frame->pc, &ignored);
        if (!frame->site || !frame->site->no_variables || is_near_a_site(entry, frame->pc))
            continue;
        struct js_frame_symbols *symbols = js_symbols_table_lookup(&set->table, frame);
        symbols->example = frame;
        g_hash_table_insert(entry->sites, js_key(frame->pc), symbols);
    }
}

static gboolean is_in_outdated_file(gpointer, gpointer entry, gpointer outdated)
{
    return g_hash_table_contains(outdated, ((struct code_symbols *)entry)->file);
}

static gboolean is_loaded(gpointer start, gpointer, gpointer loaded)
{
    return g_hash_table_contains(loaded, start);
}

static void drop_files(struct js_symbol_set *set, GHashTable *outdated, GPtrArray *stale)
{
    bool drops_all = g_hash_table_size(outdated) == set->files->len;
    g_hash_table_foreach_remove(set->loaded, is_in_outdated_file, outdated);
    GHashTableIter each;
    gpointer value;
    g_hash_table_iter_init(&each, set->table.all);
    while (g_hash_table_iter_next(&each, nullptr, &value)) {
        struct js_frame_symbols *symbols = value;
        if (g_hash_table_contains(outdated, symbols->shadow_file))
            *symbols = (struct js_frame_symbols){symbols->serial, symbols->example,
                                                 symbols->needs_shadow, 0, nullptr};
    }
    if (drops_all)
        js_symbols_table_drop_unused(&set->table);
    for (guint i = set->files->len; i-- > 0;) {
        if (g_hash_table_contains(outdated, set->files->pdata[i]))
            g_ptr_array_add(stale, g_ptr_array_steal_index(set->files, i));
    }
}

static struct js_described_site describe(struct js_symbol_set *set, uint64_t pc,
                                         const struct js_frame_symbols *symbols)
{
    return (struct js_described_site){
        pc, js_describe(set->runtime, symbols->example, &set->runtime->epoch->arena)};
}

/* One blob can hold hundreds of stubs, and each becomes a function. */
static void add_stubs(struct js_symbol_set *set, const struct js_code *code, GArray *functions)
{
    g_autoptr(js_error) ignored = nullptr;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct js_pc_range));
    js_list_pc_ranges(set->runtime, code, false, ranges, &ignored);
    for (guint i = 0; i < ranges->len; i++) {
        const struct js_pc_range *pc_range = &g_array_index(ranges, struct js_pc_range, i);
        struct js_function function = {
            pc_range->range.start, pc_range->range.end,
            js_arena_printf(&set->runtime->epoch->arena, "<%s>",
                            pc_range->name ? pc_range->name : code->name),
            .code = code};
        g_array_append_val(functions, function);
    }
}

static void add_functions(struct js_symbol_set *set, const struct code_symbols *entry,
                          GArray *functions)
{
    if (entry->code->kind == JITSCOPE_FRAME_STUB && !entry->code->method) {
        add_stubs(set, entry->code, functions);
        return;
    }
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct js_described_site));
    GHashTableIter each;
    gpointer pc, symbols;
    g_hash_table_iter_init(&each, entry->sites);
    while (g_hash_table_iter_next(&each, &pc, &symbols)) {
        if (symbols)
            g_array_append_vals(
                sites, (struct js_described_site[]){describe(set, GPOINTER_TO_SIZE(pc), symbols)},
                1);
    }
    js_split_code(entry->code, sites, &set->runtime->epoch->arena, functions);
}

static struct js_function shadow_function(struct js_symbol_set *set,
                                          const struct js_frame_symbols *symbols)
{
    struct js_described_site site = describe(set, symbols->shadow, symbols);
    const struct js_site *example_site = site.description.site;
    const struct js_method *method = example_site->scopes[example_site->scope_count - 1].method;
    return (struct js_function){site.pc - 1,
                                site.pc + 1,
                                method->full_name,
                                method,
                                js_arena_copy(&set->runtime->epoch->arena, &site, sizeof site),
                                1,
                                nullptr};
}

static char *next_path(struct js_symbol_set *set)
{
    return g_strdup_printf("%s/java-%u.debug", set->directory, ++set->serial);
}

/* Writes a file with FUNCTIONS or, if that is nullptr, with the class types. Takes PATH. */
static void write_file(struct js_symbol_set *set, const GArray *functions, char *path,
                       GPtrArray *fresh, js_error **error)
{
    struct js_producer producer;
    js_producer_init(&producer, set->runtime->target->arch, set->serial, error);
    if (functions) {
        js_add_functions(&producer, set->runtime, functions, true);
        js_producer_end_unit(&producer);
    } else {
        js_add_class_types(&producer, set->runtime, set->table.class_names);
    }
    g_ptr_array_add(set->files, path);
    if (js_write_elf(&producer, path, error))
        g_ptr_array_add(fresh, g_strdup(path));
    js_producer_clear(&producer);
}

/* Writes one file for ENTRIES, and moves them to the table of loaded code. */
static void write_code_file(struct js_symbol_set *set, GHashTable *entries, GPtrArray *fresh,
                            js_error **error)
{
    if (*error || !g_hash_table_size(entries))
        return;
    char *path = next_path(set);
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(struct js_function));
    GHashTableIter each;
    gpointer start, entry;
    g_hash_table_iter_init(&each, entries);
    while (g_hash_table_iter_next(&each, &start, &entry)) {
        add_functions(set, entry, functions);
        ((struct code_symbols *)entry)->file = path;
        g_hash_table_insert(set->loaded, start, entry);
        g_hash_table_iter_steal(&each);
    }
    write_file(set, functions, path, fresh, error);
}

static void write_shadows(struct js_symbol_set *set, GPtrArray *fresh, js_error **error)
{
    char *path = nullptr;
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(struct js_function));
    GHashTableIter each;
    gpointer value;
    g_hash_table_iter_init(&each, set->table.all);
    while (!*error && g_hash_table_iter_next(&each, nullptr, &value)) {
        struct js_frame_symbols *symbols = value;
        if (!symbols->needs_shadow || symbols->shadow)
            continue;
        symbols->shadow_file = path = path ? path : next_path(set);
        symbols->shadow = set->next_shadow += SHADOW_STRIDE;
        struct js_function function = shadow_function(set, symbols);
        g_array_append_val(functions, function);
    }
    if (path)
        write_file(set, functions, path, fresh, error);
}

static void mark_all_outdated(const struct js_symbol_set *set, GHashTable *outdated)
{
    for (guint i = 0; i < set->files->len; i++)
        g_hash_table_add(outdated, set->files->pdata[i]);
}

bool js_symbol_set_update(struct js_symbol_set *set, const GPtrArray *threads,
                          const struct jitscope_thread *focus, uint64_t *symbols_hashes,
                          GPtrArray *stale, GPtrArray *fresh, js_error **error)
{
    g_autoptr(GHashTable) wanted = new_code_table();
    g_autoptr(GHashTable) outdated = g_hash_table_new(nullptr, nullptr);
    collect_wanted(set, threads, symbols_hashes, wanted);
    g_autoptr(GHashTable) changes = take_changes(set, wanted, outdated);
    if (set->files->len >= MAX_FILES || set->has_failed)
        mark_all_outdated(set, outdated);
    bool has_classes = js_can_follow_references(set->runtime);
    if (set->class_file && (set->table.has_new_classes || !has_classes))
        g_hash_table_add(outdated, (char *)set->class_file);
    if (g_hash_table_contains(outdated, set->class_file))
        set->class_file = nullptr;
    drop_files(set, outdated, stale);

    /*
     * WANTED is left with unchanged code whose file was dropped. The code in CHANGES is likely to
     * change again, so it gets a separate file.
     */
    g_hash_table_foreach_remove(wanted, is_loaded, set->loaded);
    if (focus && focus->walked.machine_frame_count)
        add_sites_for_stepping(set, changes, focus->walked.machine_frames);
    write_code_file(set, wanted, fresh, error);
    write_code_file(set, changes, fresh, error);
    write_shadows(set, fresh, error);
    if (has_classes && !set->class_file && set->table.class_names->len && !*error) {
        char *path = next_path(set);
        set->class_file = path;
        write_file(set, nullptr, path, fresh, error);
    }
    set->table.has_new_classes = false;
    set->has_failed = *error;
    return !*error;
}
