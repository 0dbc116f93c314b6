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
    GByteArray *candidate;
    int fd;
    GArray *chunks;
};

/* The stacks of one move, back to back and compressed. */
struct chunk {
    off_t offset;
    uLongf size, stored_size;
};

static size_t size_for(size_t depth)
{
    return (sizeof(struct js_counted_stack) + depth * sizeof(uint32_t) + 7) & ~(size_t)7;
}

static guint hash_stack(gconstpointer key)
{
    const struct js_counted_stack *stack = key;
    return (guint)crc32_z(0, (const Bytef *)stack->ids, stack->depth * sizeof *stack->ids);
}

static gboolean are_equal(gconstpointer left, gconstpointer right)
{
    const struct js_counted_stack *a = left;
    const struct js_counted_stack *b = right;
    return a->depth == b->depth && memcmp(a->ids, b->ids, a->depth * sizeof *a->ids) == 0;
}

struct js_stack_counts *js_stack_counts_create(size_t memory_limit)
{
    struct js_stack_counts *tally = g_new0(struct js_stack_counts, 1);
    tally->stacks = g_hash_table_new(hash_stack, are_equal);
    tally->limit = memory_limit;
    tally->candidate = g_byte_array_new();
    tally->fd = -1;
    tally->chunks = g_array_new(false, false, sizeof(struct chunk));
    return tally;
}

void js_stack_counts_destroy(struct js_stack_counts *tally)
{
    if (tally->fd >= 0)
        close(tally->fd);
    g_hash_table_unref(tally->stacks);
    js_arena_clear(&tally->memory);
    g_byte_array_unref(tally->candidate);
    g_array_unref(tally->chunks);
    g_free(tally);
}

static void visit_in_memory(const struct js_stack_counts *tally,
                            void (*visit)(const struct js_counted_stack *, void *), void *context)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tally->stacks);
    for (gpointer stack; g_hash_table_iter_next(&iterator, &stack, nullptr);)
        visit(stack, context);
}

static void pack(const struct js_counted_stack *stack, void *bytes)
{
    g_byte_array_append(bytes, (const guint8 *)stack, size_for(stack->depth));
}

static bool move_to_file(struct js_stack_counts *tally)
{
    if (tally->fd < 0)
        tally->fd = open(g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    g_autoptr(GByteArray) packed = g_byte_array_sized_new(tally->memory.total);
    visit_in_memory(tally, pack, packed);
    struct chunk chunk = {lseek(tally->fd, 0, SEEK_END), packed->len, compressBound(packed->len)};
    g_autofree Bytef *stored = g_malloc(chunk.stored_size);
    if (compress2(stored, &chunk.stored_size, packed->data, packed->len, Z_BEST_SPEED) != Z_OK ||
        write(tally->fd, stored, chunk.stored_size) != (ssize_t)chunk.stored_size)
        return false;
    g_array_append_val(tally->chunks, chunk);
    g_hash_table_remove_all(tally->stacks);
    js_arena_reset(&tally->memory);
    return true;
}

void js_stack_counts_add(struct js_stack_counts *tally, const uint32_t *ids, size_t depth,
                         uint64_t count)
{
    size_t size = size_for(depth);
    struct js_counted_stack *stack =
        memset(g_byte_array_set_size(tally->candidate, size)->data, 0, size);
    stack->depth = depth;
    memcpy(stack->ids, ids, depth * sizeof *ids);
    struct js_counted_stack *known = g_hash_table_lookup(tally->stacks, stack);
    if (!known) {
        /* On a full disk, more memory is better than a lost profile. */
        if (tally->memory.total > tally->limit && !move_to_file(tally))
            tally->limit *= 2;
        g_hash_table_add(tally->stacks, known = js_arena_copy(&tally->memory, stack, size));
    }
    known->count += count;
}

bool js_stack_counts_visit(const struct js_stack_counts *tally,
                           void (*visit)(const struct js_counted_stack *stack, void *context),
                           void *context, js_error **error)
{
    for (guint i = 0; i < tally->chunks->len; i++) {
        struct chunk chunk = g_array_index(tally->chunks, struct chunk, i);
        g_autofree Bytef *stored = g_malloc(chunk.stored_size);
        g_autofree Bytef *packed = g_malloc(chunk.size);
        if (pread(tally->fd, stored, chunk.stored_size, chunk.offset) !=
                (ssize_t)chunk.stored_size ||
            uncompress(packed, &chunk.size, stored, chunk.stored_size) != Z_OK)
            return js_fail(error, JITSCOPE_ERROR_SYSTEM,
                           "cannot read back the temporary file in %s", g_get_tmp_dir());
        for (size_t at = 0; at < chunk.size;) {
            const struct js_counted_stack *stack = (const struct js_counted_stack *)(packed + at);
            visit(stack, context);
            at += size_for(stack->depth);
        }
    }
    visit_in_memory(tally, visit, context);
    return true;
}
