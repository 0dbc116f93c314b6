#include "hsail/oop_map.h"

#include <string.h>

#include "base/arena.h"

enum { FIRST_ROW = 2, WORD_BITS = 32 };

/* The array's first two elements. Rows follow, each with a pc offset and then a bitmap. */
struct map_header {
    struct hsail_counts counts;
    uint32_t row_length;
};

void hsail_oop_map_clear(struct hsail_oop_map *map)
{
    g_clear_pointer(&map->rows, g_hash_table_unref);
    g_clear_pointer(&map->elements, g_free);
}

int32_t hsail_span(struct hsail_counts counts)
{
    if (counts.s < 0 || counts.d < 0 || counts.stack < 0)
        return 0;
    return HSAIL_SLOT_HEADER + 4 * counts.s + 8 * (counts.d + counts.stack);
}

static bool check_shape(struct map_header header, size_t size, js_error **error)
{
    struct hsail_counts counts = header.counts;
    if (!hsail_span(counts))
        return js_corrupt(error,
                          "the oop map is inconsistent: a count of saved places is negative");
    uint32_t needed = 1 + (counts.d + counts.stack + WORD_BITS - 1) / WORD_BITS;
    if (header.row_length != needed)
        return js_corrupt(error,
                          "the oop map is inconsistent: its rows have %u elements, but %d $d "
                          "registers and %d stack slots need %u",
                          header.row_length, counts.d, counts.stack, needed);
    if (size < sizeof header || (size - sizeof header) % (needed * sizeof(uint32_t)))
        return js_corrupt(error, "the oop map is cut short: its %zu bytes end inside a row", size);
    return size <= HSAIL_MAX_BYTES ||
           js_corrupt(error, "the oop map is larger than %d MB", HSAIL_MAX_BYTES >> 20);
}

bool hsail_oop_map_parse(const void *elements, size_t size, struct hsail_oop_map *map,
                         js_error **error)
{
    struct map_header header;
    if (size < sizeof header)
        return js_corrupt(error,
                          "the oop map is cut short: it has %zu bytes, and needs %zu or more", size,
                          sizeof header);
    memcpy(&header, elements, sizeof header);
    if (!check_shape(header, size, error))
        return false;
    *map = (struct hsail_oop_map){header.counts, g_memdup2(elements, size),
                                  g_hash_table_new(nullptr, nullptr)};
    /* Insert backwards, because the first of two rows for one pc offset is the one that applies. */
    for (size_t end = size / sizeof(uint32_t); end > FIRST_ROW; end -= header.row_length) {
        uint32_t *row = map->elements + end - header.row_length;
        g_hash_table_insert(map->rows, js_key(row[0]), row + 1);
    }
    return true;
}

/* The offsets in an array's header, with and without compressed class pointers. */
static const struct {
    unsigned length, elements;
} array_layouts[] = {{12, 16}, {16, 24}};

bool hsail_oop_map_read(const struct js_memory *memory, uint64_t handle, int32_t span,
                        struct hsail_oop_map *map, js_error **error)
{
    uint64_t array = 0;
    memory->read(memory->context, handle, &array, sizeof array);
    for (size_t i = 0; array && i < G_N_ELEMENTS(array_layouts); i++) {
        uint64_t first = array + array_layouts[i].elements;
        g_autoptr(js_error) ignored = nullptr;
        uint32_t length;
        struct map_header header;
        if (!memory->read(memory->context, array + array_layouts[i].length, &length,
                          sizeof length) ||
            !memory->read(memory->context, first, &header, sizeof header) ||
            hsail_span(header.counts) != span)
            continue;
        size_t size = length * sizeof(uint32_t);
        g_autofree void *elements = check_shape(header, size, &ignored) ? g_malloc(size) : nullptr;
        if (elements && memory->read(memory->context, first, elements, size))
            return hsail_oop_map_parse(elements, size, map, error);
    }
    return js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                   "the handle 0x%" PRIx64 " does not lead to an oop map for this buffer", handle);
}

const uint32_t *hsail_oop_map_row(const struct hsail_oop_map *map, int32_t pc_offset)
{
    return g_hash_table_lookup(map->rows, js_key((uint32_t)pc_offset));
}
