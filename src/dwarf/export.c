#include "dwarf/export.h"

#include "code/lookup.h"
#include "dwarf/class_types.h"
#include "dwarf/elf.h"
#include "dwarf/expression.h"
#include "dwarf/frames.h"
#include "dwarf/functions.h"

/* libdwarf takes about 600 bytes for each DIE until its unit is finished. */
enum { SITES_PER_UNIT = 2000 };

struct js_export {
    struct js_runtime *runtime;
    struct js_arena arena;
    GPtrArray *units;  /* each a GArray of js_functions */
    size_t site_count; /* in the last unit */
    GArray *classes;   /* nullptr if a debugger cannot follow references */
};

static GArray *unit_with_room(js_export *symbols)
{
    if (!symbols->units->len || symbols->site_count >= SITES_PER_UNIT) {
        g_ptr_array_add(symbols->units, g_array_new(false, false, sizeof(struct js_function)));
        symbols->site_count = 0;
    }
    return symbols->units->pdata[symbols->units->len - 1];
}

static bool add_code(js_export *symbols, const struct js_code *code, GHashTable *class_names)
{
    struct js_runtime *runtime = symbols->runtime;
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) exact = g_array_new(false, false, sizeof(struct js_pc_site));
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct js_described_site));
    js_read_sites(runtime, code, exact, &error);
    for (guint i = 0; i < exact->len; i++) {
        const struct js_pc_site *each = &g_array_index(exact, struct js_pc_site, i);
        struct js_described_site described = {
            each->pc, js_describe_site(runtime, each->site, &symbols->arena)};
        js_description_classes(&described.description, class_names);
        g_array_append_val(sites, described);
    }
    js_split_code(code, sites, &symbols->arena, unit_with_room(symbols));
    symbols->site_count += sites->len + 1;
    return !error;
}

static GArray *read_classes(struct js_runtime *runtime, GHashTable *class_names)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GHashTableIter each;
    gpointer name;
    for (g_hash_table_iter_init(&each, class_names); g_hash_table_iter_next(&each, &name, nullptr);)
        g_ptr_array_add(names, name);
    return js_read_classes(runtime, names);
}

js_export *js_export_read(struct js_runtime *runtime, size_t *skipped, js_error **error)
{
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    if (!runtime->code->list_code(runtime, codes, skipped, error))
        return nullptr;
    js_export *symbols = g_new0(js_export, 1);
    symbols->runtime = runtime;
    symbols->units = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) class_names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < codes->len; i++)
        *skipped += !add_code(symbols, codes->pdata[i], class_names);
    if (js_can_follow_references(runtime)) {
        js_cache_array_bases(runtime);
        symbols->classes = read_classes(runtime, class_names);
    }
    return symbols;
}

bool js_export_write(js_export *symbols, const char *path, js_error **error)
{
    struct js_producer producer;
    js_producer_init(&producer, symbols->runtime->target->arch, 0, error);
    for (guint i = 0; i < symbols->units->len; i++) {
        const GArray *functions = symbols->units->pdata[i];
        if (!functions->len)
            continue;
        js_add_functions(&producer, symbols->runtime, functions, false);
        js_add_frame_rules(&producer, functions);
        js_producer_end_unit(&producer);
    }
    if (symbols->classes)
        js_define_classes(&producer, symbols->runtime, symbols->classes);
    js_write_elf(&producer, path, error);
    js_producer_clear(&producer);
    return !*error;
}

void js_export_free(js_export *symbols)
{
    g_clear_pointer(&symbols->classes, g_array_unref);
    g_ptr_array_unref(symbols->units);
    js_arena_clear(&symbols->arena);
    g_free(symbols);
}
