/* A line for each stack: its names from the root, joined by semicolons, and its count. */
#include <string.h>

#include "profile/writers.h"

enum { MERGING_MEMORY = 16 << 20 };

struct folder {
    const struct js_profile *profile;
    struct js_stack_counts *by_name; /* merges stacks that differ only in lines and kinds */
    GArray *lines, *names;
    FILE *file;
};

static void merge(const struct js_counted_stack *stack, void *context)
{
    struct folder *folder = context;
    js_profile_expand(folder->profile, stack, folder->lines);
    g_array_set_size(folder->names, 0);
    for (guint i = folder->lines->len; i-- > 0;)
        g_array_append_val(folder->names,
                           g_array_index(folder->lines, struct js_profile_line, i).name);
    js_stack_counts_add(folder->by_name, (const uint32_t *)folder->names->data, folder->names->len,
                        stack->count);
}

static void write_name(FILE *file, const char *name)
{
    for (const char *semicolon; (semicolon = strchr(name, ';')); name = semicolon + 1)
        fprintf(file, "%.*s\\u003b", (int)(semicolon - name), name);
    fputs(name, file);
}

static void write_stack(const struct js_counted_stack *stack, void *context)
{
    const struct folder *folder = context;
    for (size_t i = stack->depth; i-- > 0;) {
        write_name(folder->file, folder->profile->strings->pdata[stack->ids[i]]);
        fputc(i ? ';' : ' ', folder->file);
    }
    fprintf(folder->file, "%" PRIu64 "\n", stack->count);
}

bool js_write_folded(const struct js_profile *profile, FILE *file, js_error **error)
{
    g_autoptr(js_stack_counts) by_name = js_stack_counts_create(MERGING_MEMORY);
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct js_profile_line));
    g_autoptr(GArray) names = g_array_new(false, false, sizeof(uint32_t));
    struct folder folder = {profile, by_name, lines, names, file};
    return js_stack_counts_visit(profile->stacks, merge, &folder, error) &&
           js_stack_counts_visit(by_name, write_stack, &folder, error);
}
