#include "dwarf/export.h"

#include "dwarf/class_types.h"
#include "dwarf/elf.h"
#include "dwarf/expression.h"
#include "dwarf/frames.h"
#include "dwarf/functions.h"

/* libdwarf takes about 600 bytes for each DIE until its unit is finished. */
enum { SITES_IN_A_UNIT = 2000 };

struct exporter {
    struct js_runtime *runtime;
    struct js_producer producer;
    struct js_arena arena; /* for one unit */
    GArray *functions;
    size_t site_count;
    GHashTable *class_names;
};

static void flush(struct exporter *exporter)
{
    if (exporter->functions->len) {
        js_add_functions(&exporter->producer, exporter->runtime, exporter->functions, false);
        js_add_frame_rules(&exporter->producer, exporter->functions, &exporter->arena);
        js_producer_end_unit(&exporter->producer);
    }
    g_array_set_size(exporter->functions, 0);
    js_arena_clear(&exporter->arena);
    exporter->site_count = 0;
}

static bool add_code(struct exporter *exporter, const struct js_code *code)
{
    struct js_runtime *runtime = exporter->runtime;
    g_autoptr(js_error) error = NULL;
    g_autoptr(GArray) pcs = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct js_described_site));
    runtime->ops->list_sites(runtime, code, pcs, &error);
    for (guint i = 0; i < pcs->len && !error; i++) {
        uint64_t pc = g_array_index(pcs, uint64_t, i);
        struct js_site *site = runtime->ops->site_at(runtime, code, pc, &error);
        if (!site)
            break;
        struct js_described_site described = {pc,
                                              js_describe_site(runtime, site, &exporter->arena)};
        js_description_classes(&described.description, exporter->class_names);
        g_array_append_val(sites, described);
    }
    js_split_code(code, sites, &exporter->arena, exporter->functions);
    exporter->site_count += sites->len + 1;
    if (exporter->site_count >= SITES_IN_A_UNIT)
        flush(exporter);
    return !error;
}

bool js_export_symbols(struct js_runtime *runtime, const char *path, size_t *skipped,
                       js_error **error)
{
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(struct js_function));
    g_autoptr(GHashTable) class_names = g_hash_table_new(g_str_hash, g_str_equal);
    struct exporter exporter = {
        .runtime = runtime, .functions = functions, .class_names = class_names};
    js_producer_init(&exporter.producer, 0, error);
    runtime->ops->list_code(runtime, codes, skipped, error);
    for (guint i = 0; i < codes->len && !*error; i++)
        *skipped += !add_code(&exporter, codes->pdata[i]);
    flush(&exporter);

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GHashTableIter each;
    gpointer name;
    for (g_hash_table_iter_init(&each, class_names); g_hash_table_iter_next(&each, &name, NULL);)
        g_ptr_array_add(names, name);
    if (js_can_follow_references(runtime))
        js_add_class_types(&exporter.producer, runtime, names);
    js_write_elf(&exporter.producer, path, error);
    js_producer_clear(&exporter.producer);
    return !*error;
}
