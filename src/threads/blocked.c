#include "threads/blocked.h"

#include "target/proc.h"
#include "target/schedstat.h"
#include "target/syscall.h"
#include "threads/thread_list.h"

constexpr int MIN_BLOCKED_THREADS = 32;

struct blocked_thread {
    struct jitscope_thread *thread;
    uint64_t schedstat;
    bool was_listed;
};

struct js_blocked_threads {
    struct js_target *target;
    GArray *all;
    GHashTable *by_tid;     /* the entries of ALL that are not known to have run */
    gint64 first_read_time; /* when the schedstats were first read, or 0 */
    bool has_dropped_entry; /* since js_blocked_threads_share_traces() began */
};

static struct blocked_thread *entry_at(const js_blocked_threads *blocked, guint index)
{
    return &g_array_index(blocked->all, struct blocked_thread, index);
}

static bool is_still_blocked(const js_blocked_threads *blocked, const struct blocked_thread *entry)
{
    return g_hash_table_lookup(blocked->by_tid, js_key(entry->thread->tid)) == entry;
}

static void drop_entry(js_blocked_threads *blocked, const struct blocked_thread *entry)
{
    blocked->has_dropped_entry |= g_hash_table_remove(blocked->by_tid, js_key(entry->thread->tid));
}

/* The first call records each thread's schedstat. Later calls drop the threads that have run. */
static void check_schedstats(js_blocked_threads *blocked)
{
    guint count = blocked->all->len;
    g_autofree int *tids = g_new(int, count);
    g_autofree uint64_t *now = g_new(uint64_t, count);
    for (guint i = 0; i < count; i++)
        tids[i] = entry_at(blocked, i)->thread->tid;
    /*
     * The schedstat of a thread that has been on a CPU since the first call changes only at the
     * next tick. Until then, ask /proc whether each thread is running.
     */
    bool may_be_running =
        blocked->first_read_time && !js_has_ticked_since(blocked->first_read_time);
    for (guint i = 0; may_be_running && i < count; i++) {
        struct js_syscall call;
        if (!js_read_syscall(tids[i], &call))
            drop_entry(blocked, entry_at(blocked, i));
    }
    js_read_schedstats(blocked->target->pid, tids, now, count);
    for (guint i = 0; i < count; i++) {
        struct blocked_thread *entry = entry_at(blocked, i);
        if (!now[i] || (blocked->first_read_time && now[i] != entry->schedstat))
            drop_entry(blocked, entry);
        entry->schedstat = now[i];
    }
    if (!blocked->first_read_time)
        blocked->first_read_time = g_get_monotonic_time();
}

static GPtrArray *list_blocked(struct js_runtime *runtime)
{
    struct js_target *target = runtime->target;
    g_autoptr(js_error) ignored = nullptr;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    /* In another pid namespace, finding our tid for a thread takes its registers, and so a stop. */
    if (!target->ops->pause || !js_proc_shares_our_ids(target->pid) ||
        !js_runtime_threads(runtime, threads, &ignored))
        return nullptr;
    GPtrArray *waiting = g_ptr_array_new();
    for (guint i = 0; i < threads->len; i++) {
        if (((const struct jitscope_thread *)threads->pdata[i])->is_blocked)
            g_ptr_array_add(waiting, threads->pdata[i]);
    }
    return waiting;
}

GHashTable *js_blocked_tids(struct js_runtime *runtime)
{
    g_autoptr(GPtrArray) waiting = list_blocked(runtime);
    GHashTable *tids = waiting ? g_hash_table_new(nullptr, nullptr) : nullptr;
    for (guint i = 0; waiting && i < waiting->len; i++)
        g_hash_table_add(tids, js_key(((const struct jitscope_thread *)waiting->pdata[i])->tid));
    return tids;
}

js_blocked_threads *js_blocked_threads_find(struct js_runtime *runtime)
{
    g_autoptr(GPtrArray) waiting = list_blocked(runtime);
    if (!waiting || waiting->len < MIN_BLOCKED_THREADS)
        return nullptr;
    js_blocked_threads *blocked = g_new0(js_blocked_threads, 1);
    blocked->target = runtime->target;
    blocked->all = g_array_new(false, true, sizeof(struct blocked_thread));
    blocked->by_tid = g_hash_table_new(nullptr, nullptr);
    g_array_set_size(blocked->all, waiting->len);
    for (guint i = 0; i < waiting->len; i++) {
        struct blocked_thread *entry = entry_at(blocked, i);
        entry->thread = waiting->pdata[i];
        g_hash_table_insert(blocked->by_tid, js_key(entry->thread->tid), entry);
    }
    /* Do this before decoding: the code on a stack cannot be freed until its thread has run. */
    check_schedstats(blocked);
    return blocked;
}

void js_blocked_threads_free(js_blocked_threads *blocked)
{
    g_array_unref(blocked->all);
    g_hash_table_unref(blocked->by_tid);
    g_free(blocked);
}

void js_blocked_threads_walk(js_blocked_threads *blocked, struct js_walker *walker,
                             unsigned options)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_sized_new(blocked->all->len);
    for (guint i = 0; i < blocked->all->len; i++)
        g_ptr_array_add(threads, entry_at(blocked, i)->thread);
    for (guint i = 0, fetched = 0; i < threads->len; i++) {
        if (i == fetched) {
            js_target_drop_pages(blocked->target);
            fetched = js_prefetch_stacks(blocked->target, threads, i);
        }
        struct blocked_thread *entry = entry_at(blocked, i);
        entry->thread->options = options;
        if (is_still_blocked(blocked, entry))
            js_walk_thread(walker, entry->thread);
    }
}

GHashTable *js_blocked_threads_tids(const js_blocked_threads *blocked)
{
    return blocked->by_tid;
}

/* A collection since the walk may have moved the objects that FRAME's saved registers point to. */
static void reread_registers(struct js_target *target, const struct js_frame *frame,
                             js_error **error)
{
    for (int i = 0; i < __builtin_popcountg(frame->known); i++) {
        struct js_saved_register *saved = &frame->registers[i];
        if (saved->saved_at)
            saved->value = js_read_word(target, saved->saved_at, error);
    }
}

static void share_trace(struct js_target *target, const struct jitscope_thread *early,
                        struct jitscope_thread *thread)
{
    g_autoptr(js_error) error = nullptr;
    const struct js_stack_trace *stack = &early->walked;
    if (!early->is_walked || early->problem || stack->depends_on_heap)
        return;
    for (size_t i = 0; stack->may_hold_monitors && i < stack->machine_frame_count; i++) {
        struct js_frame *frame = (struct js_frame *)&stack->machine_frames[i];
        frame->thread = thread;
        reread_registers(target, frame, &error);
    }
    thread->is_walked = !error;
    thread->walked = *stack;
}

void js_blocked_threads_share_traces(js_blocked_threads *blocked, const GPtrArray *threads)
{
    blocked->has_dropped_entry = false;
    for (guint i = 0; i < threads->len; i++) {
        struct jitscope_thread *thread = threads->pdata[i];
        struct blocked_thread *entry = g_hash_table_lookup(blocked->by_tid, js_key(thread->tid));
        if (entry && thread->is_blocked &&
            memcmp(&thread->anchor, &entry->thread->anchor, sizeof thread->anchor) == 0) {
            entry->was_listed = true;
            share_trace(blocked->target, entry->thread, thread);
        }
    }
    for (guint i = 0; i < blocked->all->len; i++) {
        if (!entry_at(blocked, i)->was_listed)
            drop_entry(blocked, entry_at(blocked, i));
        entry_at(blocked, i)->was_listed = false;
    }
}

bool js_blocked_threads_have_not_run(js_blocked_threads *blocked)
{
    check_schedstats(blocked);
    return !blocked->has_dropped_entry;
}
