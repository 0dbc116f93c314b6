#include "profile/stack_counts.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/arena.h"

struct js_stack_counts {
    GHashTable *stacks;
    struct js_arena memory;
    size_t limit;
    GByteArray *lookup_key;
    int fd;
    GArray *chunks;
};

/* The stacks of one spill, back to back and compressed. */
struct chunk {
    off_t offset;
    uLongf size, compressed_size;
};

static size_t stack_size(size_t depth)
{
    return (sizeof(struct js_counted_stack) + depth * sizeof(uint32_t) + 7) & ~(size_t)7;
}

static guint hash_stack(gconstpointer key)
{
    const struct js_counted_stack *stack = key;
    return (guint)crc32_z(0, (const Bytef *)stack->ids, stack->depth * sizeof *stack->ids);
}

static gboolean equal_stacks(gconstpointer left, gconstpointer right)
{
    const struct js_counted_stack *a = left;
    const struct js_counted_stack *b = right;
    return a->depth == b->depth && memcmp(a->ids, b->ids, a->depth * sizeof *a->ids) == 0;
}

struct js_stack_counts *js_stack_counts_create(size_t memory_limit)
{
    struct js_stack_counts *counts = g_new0(struct js_stack_counts, 1);
    counts->stacks = g_hash_table_new(hash_stack, equal_stacks);
    counts->limit = memory_limit;
    counts->lookup_key = g_byte_array_new();
    counts->fd = -1;
    counts->chunks = g_array_new(false, false, sizeof(struct chunk));
    return counts;
}

void js_stack_counts_destroy(struct js_stack_counts *counts)
{
    if (counts->fd >= 0)
        close(counts->fd);
    g_hash_table_unref(counts->stacks);
    js_arena_clear(&counts->memory);
    g_byte_array_unref(counts->lookup_key);
    g_array_unref(counts->chunks);
    g_free(counts);
}

static void visit_in_memory(const struct js_stack_counts *counts,
                            void (*visit)(const struct js_counted_stack *, void *), void *context)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, counts->stacks);
    for (gpointer stack; g_hash_table_iter_next(&iterator, &stack, nullptr);)
        visit(stack, context);
}

static void pack(const struct js_counted_stack *stack, void *bytes)
{
    g_byte_array_append(bytes, (const guint8 *)stack, stack_size(stack->depth));
}

static bool spill(struct js_stack_counts *counts)
{
    if (counts->fd < 0)
        counts->fd = open(g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    g_autoptr(GByteArray) packed = g_byte_array_sized_new(counts->memory.total);
    visit_in_memory(counts, pack, packed);
    struct chunk chunk = {lseek(counts->fd, 0, SEEK_END), packed->len, compressBound(packed->len)};
    g_autofree Bytef *compressed = g_malloc(chunk.compressed_size);
    if (compress2(compressed, &chunk.compressed_size, packed->data, packed->len, Z_BEST_SPEED) !=
            Z_OK ||
        write(counts->fd, compressed, chunk.compressed_size) != (ssize_t)chunk.compressed_size)
        return false;
    g_array_append_val(counts->chunks, chunk);
    g_hash_table_remove_all(counts->stacks);
    js_arena_reset(&counts->memory);
    return true;
}

void js_stack_counts_add(struct js_stack_counts *counts, const uint32_t *ids, size_t depth,
                         uint64_t count)
{
    size_t size = stack_size(depth);
    struct js_counted_stack *stack =
        memset(g_byte_array_set_size(counts->lookup_key, size)->data, 0, size);
    stack->depth = depth;
    memcpy(stack->ids, ids, depth * sizeof *ids);
    struct js_counted_stack *known = g_hash_table_lookup(counts->stacks, stack);
    if (!known) {
        /* If the disk is full, use more memory rather than lose the profile. */
        if (counts->memory.total > counts->limit && !spill(counts))
            counts->limit *= 2;
        g_hash_table_add(counts->stacks, known = js_arena_copy(&counts->memory, stack, size));
    }
    known->count += count;
}

bool js_stack_counts_visit(const struct js_stack_counts *counts,
                           void (*visit)(const struct js_counted_stack *stack, void *context),
                           void *context, js_error **error)
{
    for (guint i = 0; i < counts->chunks->len; i++) {
        struct chunk chunk = g_array_index(counts->chunks, struct chunk, i);
        g_autofree Bytef *compressed = g_malloc(chunk.compressed_size);
        g_autofree Bytef *packed = g_malloc(chunk.size);
        if (pread(counts->fd, compressed, chunk.compressed_size, chunk.offset) !=
                (ssize_t)chunk.compressed_size ||
            uncompress(packed, &chunk.size, compressed, chunk.compressed_size) != Z_OK)
            return js_fail(error, JITSCOPE_ERROR_SYSTEM,
                           "cannot read back the temporary file in %s", g_get_tmp_dir());
        for (size_t at = 0; at < chunk.size;) {
            const struct js_counted_stack *stack = (const struct js_counted_stack *)(packed + at);
            visit(stack, context);
            at += stack_size(stack->depth);
        }
    }
    visit_in_memory(counts, visit, context);
    return true;
}
