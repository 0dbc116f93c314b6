#include "debugger/thread_cache.h"

#include "model/heap.h"

enum { MAX_STACK_SIZE = 8 << 20 };

struct record {
    uint64_t stack_hash;   /* a hash of the stack */
    uint64_t symbols_hash; /* 0 until the thread has been walked */
};

struct js_thread_cache {
    GHashTable *records; /* by the thread's handle */
};

static GHashTable *new_records(void)
{
    return g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
}

struct js_thread_cache *js_thread_cache_create(void)
{
    return g_memdup2(&(struct js_thread_cache){new_records()}, sizeof(struct js_thread_cache));
}

void js_thread_cache_destroy(struct js_thread_cache *cache)
{
    g_hash_table_unref(cache->records);
    g_free(cache);
}

/*
 * Returns the size of the stack above the anchor, or 0 if hashing those bytes would not prove that
 * THREAD's Java frames are unchanged.
 */
static uint64_t stack_size(const struct jitscope_thread *thread)
{
    /* The C library's record of a thread is at the end of its stack, and changes by itself. */
    uint64_t size =
        MIN(thread->stack.end - thread->anchor.sp, thread->thread_pointer - thread->anchor.sp);
    return thread->has_last_java_frame && size <= MAX_STACK_SIZE ? size : 0;
}

static void prefetch(struct js_target *target, const GPtrArray *threads)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct js_range));
    for (guint i = 0; i < threads->len; i++) {
        const struct jitscope_thread *thread = threads->pdata[i];
        js_add_range(ranges, thread->anchor.sp, stack_size(thread));
    }
    js_prefetch(target, ranges);
}

static struct record read_record(const struct js_thread_cache *cache, struct js_target *target,
                                 const struct jitscope_thread *thread)
{
    g_autoptr(js_error) error = nullptr;
    const struct js_anchor *anchor = &thread->anchor;
    struct record now = {js_read_hash(target, anchor->sp, stack_size(thread), &error), 0};
    now.stack_hash ^= js_hash(js_hash(anchor->pc) + anchor->fp);
    const struct record *before = g_hash_table_lookup(cache->records, js_key(thread->handle));
    if (before && !error && before->stack_hash == now.stack_hash)
        now.symbols_hash = before->symbols_hash;
    return now;
}

void js_thread_cache_select(struct js_thread_cache *cache, struct js_runtime *runtime,
                            const GPtrArray *threads, GPtrArray *chosen)
{
    /* While references move, a frame's symbols hold object addresses, so they cannot be reused. */
    bool uses_cache = runtime->target->ops->read_spans && !js_references_move(runtime);
    GHashTable *records = new_records();
    g_autoptr(GHashTable) covered = g_hash_table_new(nullptr, nullptr);
    if (uses_cache)
        prefetch(runtime->target, threads);
    for (guint i = 0; i < threads->len; i++) {
        struct jitscope_thread *thread = threads->pdata[i];
        struct record record = {};
        if (uses_cache && stack_size(thread)) {
            record = read_record(cache, runtime->target, thread);
            g_hash_table_insert(records, js_key(thread->handle), g_memdup2(&record, sizeof record));
        }
        if (!record.symbols_hash || g_hash_table_add(covered, js_key(record.symbols_hash)))
            g_ptr_array_add(chosen, thread);
    }
    g_hash_table_unref(cache->records);
    cache->records = records;
}

/* An unchanged thread keeps its symbols hash, because other threads were grouped by that value. */
void js_thread_cache_set_hash(struct js_thread_cache *cache, const struct jitscope_thread *thread,
                              uint64_t symbols_hash)
{
    struct record *record = g_hash_table_lookup(cache->records, js_key(thread->handle));
    if (record && !record->symbols_hash && !thread->walked.depends_on_heap)
        record->symbols_hash = symbols_hash;
}
