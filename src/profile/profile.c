#include "profile/profile.h"

#include <string.h>

#include "base/escape.h"

enum { STACK_MEMORY = 1 << 20 };

void js_profile_init(struct js_profile *profile)
{
    *profile = (struct js_profile){
        .strings = g_ptr_array_new(),
        .locations = g_ptr_array_new(),
        .stacks = js_stack_counts_create(STACK_MEMORY),
        .string_indexes = g_hash_table_new(g_str_hash, g_str_equal),
        .location_indexes = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                  (GDestroyNotify)g_bytes_unref, nullptr),
    };
    js_profile_string(profile, nullptr);
}

void js_profile_clear(struct js_profile *profile)
{
    g_ptr_array_unref(profile->strings);
    g_ptr_array_unref(profile->locations);
    js_stack_counts_destroy(profile->stacks);
    g_hash_table_unref(profile->string_indexes);
    g_hash_table_unref(profile->location_indexes);
    js_arena_clear(&profile->memory);
}

uint32_t js_profile_string(struct js_profile *profile, const char *text)
{
    g_autofree char *escaped = text && js_is_plain(text) ? nullptr : js_printable(text ? text : "");
    text = escaped ? escaped : text;
    gpointer index;
    if (g_hash_table_lookup_extended(profile->string_indexes, text, nullptr, &index))
        return GPOINTER_TO_UINT(index);
    char *copy = (char *)js_arena_string(&profile->memory, text);
    g_hash_table_insert(profile->string_indexes, copy, js_key(profile->strings->len));
    g_ptr_array_add(profile->strings, copy);
    return profile->strings->len - 1;
}

uint32_t js_profile_location(struct js_profile *profile, const struct js_profile_line *lines,
                             size_t count)
{
    size_t size = count * sizeof *lines;
    g_autoptr(GBytes) key = g_bytes_new_static(lines, size);
    gpointer index;
    if (g_hash_table_lookup_extended(profile->location_indexes, key, nullptr, &index))
        return GPOINTER_TO_UINT(index);
    struct js_profile_location *location =
        js_arena_reserve(&profile->memory, sizeof *location + size);
    location->line_count = count;
    memcpy(location->lines, lines, size);
    g_hash_table_insert(profile->location_indexes, g_bytes_new_static(location->lines, size),
                        js_key(profile->locations->len));
    g_ptr_array_add(profile->locations, location);
    return profile->locations->len - 1;
}

uint32_t js_profile_plain_location(struct js_profile *profile, const char *name,
                                   enum js_line_kind kind)
{
    struct js_profile_line line = {.name = js_profile_string(profile, name), .kind = kind};
    return js_profile_location(profile, &line, 1);
}

void js_profile_add_lost(struct js_profile *profile, const char *label, uint64_t count)
{
    if (!count)
        return;
    uint32_t location = js_profile_plain_location(profile, label, JS_LINE_LABEL);
    js_stack_counts_add(profile->stacks, &location, 1, count);
    profile->lost += count;
}

void js_profile_expand(const struct js_profile *profile, const struct js_counted_stack *stack,
                       GArray *lines)
{
    g_array_set_size(lines, 0);
    for (size_t i = stack->depth; i-- > 0;) {
        const struct js_profile_location *location = profile->locations->pdata[stack->ids[i]];
        for (size_t line = location->line_count; line-- > 0;)
            g_array_append_val(lines, location->lines[line]);
    }
}
