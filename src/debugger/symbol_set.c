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

/* A piece of code, either as the stacks want it or as a file has it. */
struct piece {
    const struct js_code *code; /* if wanted */
    uint64_t start, end;
    int id;
    char *name;
    GHashTable *sites; /* of meanings by pc; nullptr where a frame needs there to be none */
    const char *file;  /* if loaded */
};

struct js_symbol_set {
    struct js_runtime *runtime;
    struct js_symbols_table table;
    char *directory;
    unsigned serial;
    uint64_t next_shadow;
    bool has_failed;        /* to write a file, which the tables below take for loaded */
    GHashTable *loaded;     /* of pieces, by start */
    GPtrArray *files;       /* their paths, which the structures above point to */
    const char *class_file; /* defines the classes that the others name */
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
    return g_hash_table_new_full(nullptr, nullptr, nullptr, free_piece);
}

struct js_symbol_set *js_symbol_set_create(struct js_runtime *runtime, const char *directory)
{
    struct js_symbol_set *set = g_new0(struct js_symbol_set, 1);
    set->runtime = runtime;
    set->directory = g_strdup(directory);
    set->next_shadow = runtime->target->arch->shadow_base + 1;
    set->loaded = new_piece_table();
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

static struct js_frame_symbols *site_of(const struct piece *piece, uint64_t pc)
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
    return js_symbols_table_lookup(&set->table, frame)->shadow;
}

static struct piece *wanted_piece(GHashTable *wanted, const struct js_code *code)
{
    struct piece *piece = g_hash_table_lookup(wanted, js_key(code->start));
    if (!piece) {
        piece = g_new(struct piece, 1);
        *piece = (struct piece){code,     code->start,          code->end,
                                code->id, g_strdup(code->name), g_hash_table_new(nullptr, nullptr),
                                nullptr};
        g_hash_table_insert(wanted, js_key(code->start), piece);
    }
    return piece;
}

/* Frames that need different things of the same bytes all get shadows instead. */
static void claim_pc(struct piece *piece, uint64_t pc, struct js_frame_symbols *symbols)
{
    gpointer other;
    if (g_hash_table_lookup_extended(piece->sites, js_key(pc), nullptr, &other) && other == symbols)
        return;
    bool is_contested = false;
    for (uint64_t near = pc - 1; near <= pc + 1; near++) {
        if (!g_hash_table_lookup_extended(piece->sites, js_key(near), nullptr, &other))
            continue;
        is_contested = true;
        if (other)
            ((struct js_frame_symbols *)other)->needs_shadow = true;
        g_hash_table_insert(piece->sites, js_key(near), nullptr);
    }
    if (is_contested && symbols)
        symbols->needs_shadow = true;
    g_hash_table_insert(piece->sites, js_key(pc), is_contested ? nullptr : symbols);
}

/* Returns a hash of what it asked for. */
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
    struct piece *piece = wanted_piece(wanted, frame->code);
    if (frame->code->method && !frame->is_in_heap)
        claim_pc(piece, frame->pc, needs_shadow ? nullptr : symbols);
    return js_hash(frame->pc) + (symbols ? symbols->serial : 0) * 2 + needs_shadow;
}

static void gather(struct js_symbol_set *set, const GPtrArray *threads, uint64_t *symbols_hashes,
                   GHashTable *wanted)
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

/* Code is freed, and its address used again. */
static bool still_exists(const struct js_symbol_set *set, const struct piece *loaded)
{
    g_autoptr(js_error) error = nullptr;
    const struct js_code *code = set->runtime->code->code_at(set->runtime, loaded->start, &error);
    return code && code->start == loaded->start && code->end == loaded->end &&
           code->id == loaded->id && strcmp(code->name, loaded->name) == 0;
}

static bool is_near_a_site(const struct piece *piece, uint64_t pc)
{
    return g_hash_table_contains(piece->sites, js_key(pc - 1)) ||
           g_hash_table_contains(piece->sites, js_key(pc)) ||
           g_hash_table_contains(piece->sites, js_key(pc + 1));
}

static bool serves(const struct piece *loaded, const struct piece *wanted)
{
    GHashTableIter each;
    gpointer key, symbols;
    g_hash_table_iter_init(&each, wanted->sites);
    while (g_hash_table_iter_next(&each, &key, &symbols)) {
        uint64_t pc = GPOINTER_TO_SIZE(key);
        if (site_of(loaded, pc) != symbols || site_of(loaded, pc - 1) || site_of(loaded, pc + 1))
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

/* The file for TOP's code also gets the instructions after it, so that most steps need no other. */
static void foresee_steps(struct js_symbol_set *set, GHashTable *changes,
                          const struct js_frame *top)
{
    enum { REACH = 200 };
    struct js_runtime *runtime = set->runtime;
    const struct piece *piece = top->kind == JITSCOPE_FRAME_COMPILED && top->is_interrupted
                                    ? g_hash_table_lookup(changes, js_key(top->code->start))
                                    : nullptr;
    if (!piece)
        return;
    g_autoptr(GArray) pcs = g_array_new(false, false, sizeof(uint64_t));
    JS_DECODE(runtime->target, list_instructions, top->pc, MIN(top->pc + REACH, piece->end), pcs);
    for (guint i = 0; i < pcs->len; i++) {
        g_autoptr(js_error) ignored = nullptr;
        struct js_frame *frame = js_arena_copy(&set->runtime->epoch->arena, top, sizeof *top);
        frame->pc = g_array_index(pcs, uint64_t, i);
        frame->site = runtime->code->site_at(runtime, top->code, frame->pc, &ignored);
        if (!frame->site || !frame->site->no_variables || is_near_a_site(piece, frame->pc))
            continue;
        struct js_frame_symbols *symbols = js_symbols_table_lookup(&set->table, frame);
        symbols->example = frame;
        g_hash_table_insert(piece->sites, js_key(frame->pc), symbols);
    }
}

static gboolean is_in_spoiled_file(gpointer, gpointer piece, gpointer spoiled)
{
    return g_hash_table_contains(spoiled, ((struct piece *)piece)->file);
}

static gboolean is_loaded(gpointer start, gpointer, gpointer loaded)
{
    return g_hash_table_contains(loaded, start);
}

static void drop_files(struct js_symbol_set *set, GHashTable *spoiled, GPtrArray *stale)
{
    bool drops_all = g_hash_table_size(spoiled) == set->files->len;
    g_hash_table_foreach_remove(set->loaded, is_in_spoiled_file, spoiled);
    GHashTableIter each;
    gpointer value;
    g_hash_table_iter_init(&each, set->table.all);
    while (g_hash_table_iter_next(&each, nullptr, &value)) {
        struct js_frame_symbols *symbols = value;
        if (g_hash_table_contains(spoiled, symbols->shadow_file))
            *symbols = (struct js_frame_symbols){symbols->serial, symbols->example,
                                                 symbols->needs_shadow, 0, nullptr};
    }
    if (drops_all)
        js_symbols_table_drop_unused(&set->table);
    for (guint i = set->files->len; i-- > 0;) {
        if (g_hash_table_contains(spoiled, set->files->pdata[i]))
            g_ptr_array_add(stale, g_ptr_array_steal_index(set->files, i));
    }
}

static struct js_described_site describe(struct js_symbol_set *set, uint64_t pc,
                                         const struct js_frame_symbols *symbols)
{
    return (struct js_described_site){
        pc, js_describe(set->runtime, symbols->example, &set->runtime->epoch->arena)};
}

/* One blob holds hundreds of stubs. */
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

static void add_functions(struct js_symbol_set *set, const struct piece *piece, GArray *functions)
{
    if (piece->code->kind == JITSCOPE_FRAME_STUB && !piece->code->method) {
        add_stubs(set, piece->code, functions);
        return;
    }
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct js_described_site));
    GHashTableIter each;
    gpointer pc, symbols;
    g_hash_table_iter_init(&each, piece->sites);
    while (g_hash_table_iter_next(&each, &pc, &symbols)) {
        if (symbols)
            g_array_append_vals(
                sites, (struct js_described_site[]){describe(set, GPOINTER_TO_SIZE(pc), symbols)},
                1);
    }
    js_split_code(piece->code, sites, &set->runtime->epoch->arena, functions);
}

static struct js_function shadow_function(struct js_symbol_set *set,
                                          const struct js_frame_symbols *symbols)
{
    struct js_described_site site = describe(set, symbols->shadow, symbols);
    const struct js_site *model = site.description.site;
    const struct js_method *method = model->scopes[model->scope_count - 1].method;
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

/* The file has FUNCTIONS, or if that is nullptr the classes. */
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

/* Empties PIECES. */
static void write_pieces(struct js_symbol_set *set, GHashTable *pieces, GPtrArray *fresh,
                         js_error **error)
{
    if (*error || !g_hash_table_size(pieces))
        return;
    char *path = next_path(set);
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(struct js_function));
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

static void spoil_all(const struct js_symbol_set *set, GHashTable *spoiled)
{
    for (guint i = 0; i < set->files->len; i++)
        g_hash_table_add(spoiled, set->files->pdata[i]);
}

bool js_symbol_set_update(struct js_symbol_set *set, const GPtrArray *threads,
                          const struct jitscope_thread *focus, uint64_t *symbols_hashes,
                          GPtrArray *stale, GPtrArray *fresh, js_error **error)
{
    g_autoptr(GHashTable) wanted = new_piece_table();
    g_autoptr(GHashTable) spoiled = g_hash_table_new(nullptr, nullptr);
    gather(set, threads, symbols_hashes, wanted);
    g_autoptr(GHashTable) changes = take_changes(set, wanted, spoiled);
    if (set->files->len >= MAX_FILES || set->has_failed)
        spoil_all(set, spoiled);
    bool has_classes = js_can_follow_references(set->runtime);
    if (set->class_file && (set->table.has_new_classes || !has_classes))
        g_hash_table_add(spoiled, (char *)set->class_file);
    if (g_hash_table_contains(spoiled, set->class_file))
        set->class_file = nullptr;
    drop_files(set, spoiled, stale);

    /* What changed is likely to change again, so it does not share a file with what stayed. */
    g_hash_table_foreach_remove(wanted, is_loaded, set->loaded);
    if (focus && focus->walked.machine_frame_count)
        foresee_steps(set, changes, focus->walked.machine_frames);
    write_pieces(set, wanted, fresh, error);
    write_pieces(set, changes, fresh, error);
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
