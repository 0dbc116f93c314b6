#include "threads/thread_list.h"

/* A thread that was left in a system call has only a known pc and sp, so match it by its stack. */
static uint64_t thread_pointer_of(const struct js_arch *arch, const GPtrArray *threads,
                                  const struct js_registers *registers)
{
    if (js_registers_has(registers, arch->thread_pointer))
        return registers->value[arch->thread_pointer];
    for (guint i = 0; i < threads->len; i++) {
        const struct jitscope_thread *thread = threads->pdata[i];
        if (registers->value[JS_SP] - thread->stack.start < thread->stack.end - thread->stack.start)
            return thread->thread_pointer;
    }
    return 0;
}

static GHashTable *tids_by_thread_pointer(struct js_target *target, const GPtrArray *threads,
                                          const GArray *tids)
{
    GHashTable *table = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < tids->len; i++) {
        g_autoptr(js_error) error = nullptr;
        struct js_registers registers;
        int tid = g_array_index(tids, int, i);
        if (target->ops->registers(target, tid, &registers, &error))
            g_hash_table_insert(table, js_key(thread_pointer_of(target->arch, threads, &registers)),
                                js_key(tid));
    }
    return table;
}

/*
 * Sets each thread's tid as our pid namespace has it, and removes that tid from UNCLAIMED. A JVM in
 * a container has other tids, so threads are matched by pthread_t, which is also the value of the
 * thread pointer register.
 */
static void match_tids(struct js_target *target, GPtrArray *threads, const GArray *tids,
                       GHashTable *unclaimed)
{
    if (!threads->len)
        return;
    const struct jitscope_thread *first = threads->pdata[0];
    bool trusts_tids =
        !target->has_cheap_registers && g_hash_table_contains(unclaimed, js_key(first->tid));
    g_autoptr(GHashTable) by_pointer =
        trusts_tids ? nullptr : tids_by_thread_pointer(target, threads, tids);
    for (guint i = 0; i < threads->len; i++) {
        struct jitscope_thread *thread = threads->pdata[i];
        gpointer tid = by_pointer && thread->thread_pointer
                           ? g_hash_table_lookup(by_pointer, js_key(thread->thread_pointer))
                           : nullptr;
        if (tid)
            thread->tid = GPOINTER_TO_INT(tid);
        if (g_hash_table_remove(unclaimed, js_key(thread->tid)))
            continue;
        thread->tid = 0;
        if (thread->may_run_java && !thread->problem)
            thread->problem = "it is running Java code, and its registers are not in the target";
    }
}

static void put_crash_first(const struct js_target *target, GPtrArray *threads)
{
    for (guint i = 0; i < threads->len && target->crashed_tid; i++) {
        struct jitscope_thread *thread = threads->pdata[i];
        if (thread->tid == target->crashed_tid) {
            thread->signal = thread->final_signal = target->crash_signal;
            g_ptr_array_insert(threads, 0, g_ptr_array_steal_index(threads, i));
            return;
        }
    }
}

bool js_list_threads(struct js_runtime *runtime, unsigned options, GPtrArray *threads,
                     js_error **error)
{
    struct js_target *target = runtime->target;
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    if (!target->ops->threads(target, tids, error) || !js_runtime_threads(runtime, threads, error))
        return false;
    g_autoptr(GHashTable) unclaimed = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < tids->len; i++)
        g_hash_table_add(unclaimed, js_key(g_array_index(tids, int, i)));
    match_tids(target, threads, tids, unclaimed);

    for (guint i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);
        if ((options & JITSCOPE_NATIVE || tid == target->crashed_tid) &&
            g_hash_table_remove(unclaimed, js_key(tid))) {
            struct jitscope_thread *thread =
                js_arena_new(&runtime->epoch->arena, struct jitscope_thread, 1);
            thread->tid = tid;
            g_ptr_array_add(threads, thread);
        }
    }
    put_crash_first(target, threads);

    /* The list is still useful if the virtual threads cannot be read. */
    g_autoptr(js_error) problem = nullptr;
    if (options & JITSCOPE_VIRTUAL && !js_runtime_virtual_threads(runtime, threads, &problem)) {
        js_target_warn(target, "%s", problem->message);
        runtime->is_partial = true;
    }
    for (guint i = 0; i < threads->len; i++)
        ((struct jitscope_thread *)threads->pdata[i])->options = options;
    return true;
}

void js_identify_thread(struct js_runtime *runtime, struct jitscope_thread *thread)
{
    if (thread->is_identified)
        return;
    thread->is_identified = true;
    if (thread->handle)
        runtime->threads->identify(runtime, thread);
    const struct js_target_ops *ops = runtime->target->ops;
    if (!ops->thread_name || !thread->tid || (thread->handle && !thread->is_name_unverified))
        return;
    enum { KERNEL_NAME_LENGTH = 15 };
    g_autofree char *kernel_name = ops->thread_name(runtime->target, thread->tid);
    if (kernel_name && !thread->handle)
        thread->name = js_arena_string(&runtime->epoch->arena, kernel_name);
    else if (kernel_name && thread->name)
        thread->is_name_unverified = strncmp(thread->name, kernel_name, KERNEL_NAME_LENGTH) != 0;
}

void js_identify_threads(struct js_runtime *runtime, const GPtrArray *threads)
{
    if (js_is_collecting(runtime)) {
        js_target_warn(runtime->target, "the collector is moving objects, so the threads' states, "
                                        "their locks and any deadlocks may be missing");
        runtime->is_partial = true;
    }
    for (guint i = 0; i < threads->len; i++)
        js_identify_thread(runtime, threads->pdata[i]);
}

guint js_prefetch_stacks(struct js_target *target, const GPtrArray *threads, guint first)
{
    /* A batch fits in the CPU's cache. The top of each stack holds libc's data, not frames. */
    constexpr int BATCH_SIZE = 256 << 10;
    constexpr int MAX_STACK_SIZE = 8 << 20;
    constexpr int LIBC_DATA_SIZE = 3 << 10;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct js_range));
    guint next = first;
    for (uint64_t total = 0; next < threads->len && total < BATCH_SIZE; next++) {
        const struct jitscope_thread *thread = threads->pdata[next];
        uint64_t size = thread->stack.end - LIBC_DATA_SIZE - thread->anchor.sp;
        if (thread->is_walked || !thread->anchor.sp)
            continue;
        size = size < MAX_STACK_SIZE ? size : 0;
        js_add_range(ranges, thread->anchor.sp, size);
        total += size;
    }
    js_prefetch(target, ranges);
    return next;
}
