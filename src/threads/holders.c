#include "threads/holders.h"

#include "java/thread.h"
#include "threads/locks.h"

struct finder {
    struct js_walker *walker;
    struct js_runtime *runtime;
    GPtrArray *threads;
    unsigned options;
    bool has_virtual;
    GHashTable *by_object;       /* threads by java.lang.Thread; nullptr until needed */
    GHashTable *holders_by_lock; /* GPtrArrays of holders, by monitor or else by object */
    js_error **error;
};

static void add_virtual_threads(struct finder *finder)
{
    if (finder->has_virtual)
        return;
    finder->has_virtual = true;
    guint known = finder->threads->len;
    js_runtime_virtual_threads(finder->runtime, finder->threads, finder->error);
    for (guint i = known; i < finder->threads->len; i++)
        ((struct jitscope_thread *)finder->threads->pdata[i])->options = finder->options;
    g_clear_pointer(&finder->by_object, g_hash_table_unref);
}

static struct jitscope_thread *listed_thread(struct finder *finder, uint64_t object)
{
    if (!finder->by_object) {
        finder->by_object = g_hash_table_new(nullptr, nullptr);
        for (guint i = 0; i < finder->threads->len; i++) {
            struct jitscope_thread *thread = finder->threads->pdata[i];
            g_hash_table_insert(finder->by_object, js_key(thread->object), thread);
            if (thread->mounted)
                g_hash_table_insert(finder->by_object, js_key(thread->mounted->object), thread);
        }
    }
    return g_hash_table_lookup(finder->by_object, js_key(object));
}

/*
 * Finds the thread of the java.lang.Thread at ADDRESS. That thread may not be listed: the owner of
 * a lock may be virtual, or may have ended without unlocking it.
 */
static struct jitscope_thread *thread_of_object(struct finder *finder, uint64_t address)
{
    g_autoptr(js_error) error = nullptr;
    struct js_object object;
    if (listed_thread(finder, address) ||
        !js_object_open(finder->runtime, js_reference(address), &object, &error))
        return listed_thread(finder, address);
    struct jitscope_thread *thread = js_thread_from_object(&object);
    if (thread->is_virtual)
        add_virtual_threads(finder);
    return listed_thread(finder, address) ?: thread;
}

static struct js_holder query_monitor(const struct finder *finder,
                                      const struct jitscope_thread *waiter)
{
    return finder->runtime->threads->holder_of(
        finder->runtime, (struct jitscope_thread *const *)finder->threads->pdata,
        finder->threads->len, waiter->wait_object, waiter->wait_monitor);
}

/* An unmounted virtual thread has no JavaThread to hold its lock stack, so search the frames. */
static struct jitscope_thread *holder_by_frames(const struct finder *finder, uint64_t object)
{
    for (guint i = 0; object && i < finder->threads->len; i++) {
        struct jitscope_thread *thread = finder->threads->pdata[i];
        js_find_locks(finder->walker, thread);
        for (const struct js_lock *lock = thread->locks; lock < thread->locks + thread->lock_count;
             lock++) {
            if (lock->address == object && lock->state == JS_HELD && !lock->is_eliminated)
                return thread;
        }
    }
    return nullptr;
}

static struct jitscope_thread *monitor_holder(struct finder *finder,
                                              const struct jitscope_thread *waiter)
{
    if (!finder->runtime->threads)
        return holder_by_frames(finder, waiter->wait_object);
    struct js_holder holder = query_monitor(finder, waiter);
    if (holder.thread || !holder.is_locked)
        return holder.is_locked ? holder.thread : nullptr;
    add_virtual_threads(finder);
    return query_monitor(finder, waiter).thread ?: holder_by_frames(finder, waiter->wait_object);
}

static struct jitscope_thread *thread_with_handle(const struct finder *finder, uint64_t handle)
{
    for (guint i = 0; i < finder->threads->len; i++) {
        if (((struct jitscope_thread *)finder->threads->pdata[i])->handle == handle)
            return finder->threads->pdata[i];
    }
    return nullptr;
}

static bool wants_write_lock(struct finder *finder, struct jitscope_thread *waiter)
{
    js_find_locks(finder->walker, waiter);
    for (size_t i = 0; i < waiter->walked.frame_count; i++) {
        const struct js_scope *scope = js_frame_scope(&waiter->walked.frames[i]);
        if (scope &&
            g_str_has_suffix(scope->method->class_name, "ReentrantReadWriteLock$WriteLock"))
            return true;
    }
    return false;
}

static void add_readers(struct finder *finder, uint64_t lock, GPtrArray *holders)
{
    add_virtual_threads(finder);
    for (guint i = 0; i < finder->threads->len; i++) {
        struct jitscope_thread *thread = finder->threads->pdata[i];
        uint64_t object = thread->mounted ? thread->mounted->object : thread->object;
        if (object && js_holds_read_lock(finder->runtime, object, lock))
            g_ptr_array_add(holders, thread);
    }
}

/* Many threads may wait for one lock, so its holders are cached. */
static const GPtrArray *holders_of_lock(struct finder *finder, const struct jitscope_thread *waiter)
{
    uint64_t key = (waiter->wait_monitor ?: waiter->wait_object) | (waiter->wait == JS_PARKED_FOR);
    GPtrArray *holders = g_hash_table_lookup(finder->holders_by_lock, js_key(key));
    if (holders)
        return holders;
    holders = g_ptr_array_new();
    bool is_parked = waiter->wait == JS_PARKED_FOR;
    struct jitscope_thread *holder = is_parked ? nullptr : monitor_holder(finder, waiter);
    if (is_parked)
        add_readers(finder, waiter->wait_object, holders);
    else if (holder)
        g_ptr_array_add(holders, holder);
    g_hash_table_insert(finder->holders_by_lock, js_key(key), holders);
    return holders;
}

/* If no writer holds the lock, a reader parks only behind a writer that is first in the queue. */
static struct jitscope_thread *writer_ahead_of(struct finder *finder,
                                               const struct jitscope_thread *reader)
{
    struct js_runtime *runtime = finder->runtime;
    struct jitscope_value head = js_field_of(runtime, js_reference(reader->wait_object), "head");
    struct jitscope_value first = js_field_of(runtime, head, "next");
    /* JDK 14 renamed the queue node's field from thread to waiter. */
    uint64_t object = js_address_of(js_field_of(runtime, first, "waiter"))
                          ?: js_address_of(js_field_of(runtime, first, "thread"));
    struct jitscope_thread *writer = object ? thread_of_object(finder, object) : nullptr;
    return writer && writer->wait == JS_PARKED_FOR && writer->wait_object == reader->wait_object &&
                   wants_write_lock(finder, writer)
               ? writer
               : nullptr;
}

static bool is_parked_for_read_write_lock(const struct finder *finder,
                                          const struct jitscope_thread *waiter)
{
    g_autoptr(js_error) error = nullptr;
    struct js_object lock;
    return waiter->wait == JS_PARKED_FOR &&
           js_object_open(finder->runtime, js_reference(waiter->wait_object), &lock, &error) &&
           js_class_extends(lock.class, "java.util.concurrent.locks.ReentrantReadWriteLock$Sync");
}

static void find_holders(struct finder *finder, struct jitscope_thread *waiter)
{
    struct jitscope_thread *holder = nullptr;
    const GPtrArray *lock_holders = nullptr;
    if (waiter->is_virtual && waiter->wait && !waiter->wait_object)
        js_find_locks(finder->walker, waiter);
    if (waiter->wait == JS_WAITING_FOR_CLASS)
        holder = thread_with_handle(finder, waiter->initializer);
    else if (waiter->wait == JS_PARKED_FOR && waiter->park_owner)
        holder = thread_of_object(finder, waiter->park_owner);
    else if (is_parked_for_read_write_lock(finder, waiter) && !wants_write_lock(finder, waiter))
        waiter->is_queued = (holder = writer_ahead_of(finder, waiter)) != nullptr;
    else if (is_parked_for_read_write_lock(finder, waiter) ||
             (waiter->wait == JS_WAITING_TO_LOCK && (waiter->wait_object || waiter->wait_monitor)))
        lock_holders = holders_of_lock(finder, waiter);
    /*
     * A thread that has just got a lock still counts as waiting, so it is not listed as its own
     * holder. A reader that wants the write lock is the exception: it does block itself.
     */
    if (lock_holders && waiter->wait != JS_PARKED_FOR)
        holder = lock_holders->len ? lock_holders->pdata[0] : nullptr;
    bool has_readers = lock_holders && waiter->wait == JS_PARKED_FOR;
    waiter->holder_count = has_readers ? lock_holders->len : holder && holder != waiter;
    if (waiter->holder_count)
        waiter->holders = js_arena_copy(&finder->runtime->epoch->arena,
                                        has_readers ? (void *)lock_holders->pdata : (void *)&holder,
                                        waiter->holder_count * sizeof(gpointer));
}

/* Appends the unmounted virtual threads that may be waiting for another thread's lock. */
static void add_virtual_waiters(struct finder *finder, GPtrArray *queue)
{
    guint known = finder->threads->len;
    add_virtual_threads(finder);
    for (guint i = known; i < finder->threads->len; i++) {
        struct jitscope_thread *thread = finder->threads->pdata[i];
        if (thread->wait == JS_WAITING_TO_LOCK || thread->park_owner ||
            is_parked_for_read_write_lock(finder, thread))
            g_ptr_array_add(queue, thread);
    }
}

/* A deadlock's report needs the class of each lock. SHOWN may be nullptr. */
static void examine_deadlocks(struct js_walker *walker, const GPtrArray *waiters, GPtrArray *shown)
{
    g_autoptr(GPtrArray) cycles = js_find_deadlocks(waiters);
    for (guint i = 0; i < cycles->len; i++) {
        const GPtrArray *cycle = cycles->pdata[i];
        for (guint j = 0; j < cycle->len; j++) {
            struct jitscope_thread *thread = cycle->pdata[j];
            js_find_locks(walker, thread);
            if (shown && thread->is_virtual)
                g_ptr_array_add(shown, thread);
        }
    }
}

bool js_find_holders(struct js_walker *walker, const GPtrArray *all, GPtrArray *chosen,
                     bool starts_at_virtual, js_error **error)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_copy((GPtrArray *)all, nullptr, nullptr);
    g_autoptr(GPtrArray) queue = g_ptr_array_copy(chosen, nullptr, nullptr);
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) holders_by_lock =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_ptr_array_unref);
    unsigned options = ((struct jitscope_thread *)all->pdata[0])->options;
    struct finder finder = {walker,  walker->runtime, threads, options, options & JITSCOPE_VIRTUAL,
                            nullptr, holders_by_lock, error};
    bool adds_virtual = chosen->len == all->len && !finder.has_virtual;
    if (adds_virtual && starts_at_virtual)
        add_virtual_waiters(&finder, queue);
    for (guint next = 0; next < queue->len; next++) {
        struct jitscope_thread *thread = queue->pdata[next];
        if (!thread->wait || !g_hash_table_add(seen, thread))
            continue;
        find_holders(&finder, thread);
        for (size_t i = 0; i < thread->holder_count; i++)
            g_ptr_array_add(queue, thread->holders[i]);
    }
    examine_deadlocks(walker, queue, adds_virtual ? chosen : nullptr);
    g_clear_pointer(&finder.by_object, g_hash_table_unref);
    return !*error;
}

static int32_t collection_count(struct js_runtime *runtime, js_error **error)
{
    js_target_drop_pages(runtime->target);
    if (js_is_collecting(runtime))
        js_fail(error, JITSCOPE_ERROR_NOT_READY, "the collector is moving objects");
    return js_read_i32(runtime->target, runtime->collection_count, error);
}

bool js_has_virtual_deadlock(struct js_walker *walker, js_error **error)
{
    struct js_runtime *runtime = walker->runtime;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    int32_t before = collection_count(runtime, error);
    if (!js_runtime_threads(runtime, all, error) || !all->len)
        return false;
    g_autoptr(GPtrArray) chosen = g_ptr_array_copy(all, nullptr, nullptr);
    /* What a running thread changes under the search is no damage to warn of. */
    guint warning_count = runtime->target->warnings->len;
    js_find_holders(walker, all, chosen, true, error);
    g_ptr_array_set_size(runtime->target->warnings, (gint)warning_count);
    if (collection_count(runtime, error) != before)
        js_fail(error, JITSCOPE_ERROR_NOT_READY, "the collector has moved objects");
    return chosen->len > all->len;
}

struct visit {
    struct jitscope_thread *thread;
    size_t next_holder;
};

static GPtrArray *cycle_from(const GArray *path, guint first)
{
    GPtrArray *cycle = g_ptr_array_new();
    for (guint i = first; i < path->len; i++)
        g_ptr_array_add(cycle, g_array_index(path, struct visit, i).thread);
    return cycle;
}

/*
 * A depth-first search for cycles. DEPTHS maps a thread to its index in the path plus one, or to 0
 * once the search is done with that thread.
 */
static void search_from(struct jitscope_thread *thread, GHashTable *depths, GPtrArray *cycles)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(struct visit));
    do {
        gpointer depth;
        if (thread && !g_hash_table_lookup_extended(depths, thread, nullptr, &depth)) {
            g_array_append_vals(path, &(struct visit){thread, 0}, 1);
            g_hash_table_insert(depths, thread, js_key(path->len));
        } else if (thread && depth) {
            g_ptr_array_add(cycles, cycle_from(path, GPOINTER_TO_UINT(depth) - 1));
            /* Read locks can make many cycles, so take these threads out of the search. */
            for (guint i = GPOINTER_TO_UINT(depth) - 1; i < path->len; i++)
                g_hash_table_insert(depths, g_array_index(path, struct visit, i).thread, nullptr);
        }
        if (!path->len)
            return;
        struct visit *last = &g_array_index(path, struct visit, path->len - 1);
        thread = last->next_holder < last->thread->holder_count
                     ? last->thread->holders[last->next_holder++]
                     : nullptr;
        if (!thread) {
            g_hash_table_insert(depths, last->thread, nullptr);
            g_array_set_size(path, path->len - 1);
        }
    } while (path->len);
}

GPtrArray *js_find_deadlocks(const GPtrArray *threads)
{
    GPtrArray *cycles = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) depths = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < threads->len; i++) {
        if (((const struct jitscope_thread *)threads->pdata[i])->holder_count)
            search_from(threads->pdata[i], depths, cycles);
    }
    return cycles;
}
