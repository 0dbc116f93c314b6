/*
 * Writes folded stacks. Each line has the names of one stack, from the root and joined by
 * semicolons, and then its count.
 */
#include <string.h>

#include "profile/writers.h"

enum { MERGING_MEMORY = 16 << 20 };

struct writer {
    const struct js_profile *profile;
    struct js_stack_counts *by_name; /* merges stacks that differ only in lines and kinds */
    GArray *lines, *names;
    FILE *file;
};

static void merge(const struct js_counted_stack *stack, void *context)
{
    struct writer *writer = context;
    js_profile_expand(writer->profile, stack, writer->lines);
    g_array_set_size(writer->names, 0);
    for (guint i = writer->lines->len; i-- > 0;)
        g_array_append_val(writer->names,
                           g_array_index(writer->lines, struct js_profile_line, i).name);
    js_stack_counts_add(writer->by_name, (const uint32_t *)writer->names->data, writer->names->len,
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
    const struct writer *writer = context;
    for (size_t i = stack->depth; i-- > 0;) {
        write_name(writer->file, writer->profile->strings->pdata[stack->ids[i]]);
        fputc(i ? ';' : ' ', writer->file);
    }
    fprintf(writer->file, "%" PRIu64 "\n", stack->count);
}

bool js_write_folded(const struct js_profile *profile, FILE *file, js_error **error)
{
    g_autoptr(js_stack_counts) by_name = js_stack_counts_create(MERGING_MEMORY);
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct js_profile_line));
    g_autoptr(GArray) names = g_array_new(false, false, sizeof(uint32_t));
    struct writer writer = {profile, by_name, lines, names, file};
    return js_stack_counts_visit(profile->stacks, merge, &writer, error) &&
           js_stack_counts_visit(by_name, write_stack, &writer, error);
}
