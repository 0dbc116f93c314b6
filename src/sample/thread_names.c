#include "sample/thread_names.h"

#include "target/proc.h"

static GHashTable *list_threads(struct js_runtime *runtime)
{
    g_autoptr(js_error) ignored = nullptr; /* the list may be changing */
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    js_runtime_threads(runtime, threads, &ignored);
    GHashTable *table = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < threads->len; i++) {
        struct jitscope_thread *thread = threads->pdata[i];
        g_hash_table_insert(table, js_key(thread->tid), thread);
    }
    return table;
}

static const struct js_cache_type threads_by_inner_tid = {sizeof(GHashTable *), nullptr,
                                                          js_hash_table_cache_clear};

char *js_thread_label(struct js_runtime *runtime, int tid)
{
    GHashTable **threads = js_epoch_cache(runtime->epoch, &threads_by_inner_tid);
    if (!*threads)
        *threads = list_threads(runtime);
    struct jitscope_thread *thread = g_hash_table_lookup(*threads, js_key(js_proc_inner_id(tid)));
    if (thread && runtime->threads)
        runtime->threads->identify(runtime, thread);
    g_autofree char *name = thread && thread->name && !thread->is_name_unverified
                                ? g_strdup(thread->name)
                                : runtime->target->ops->thread_name(runtime->target, tid);
    return name ? g_strdup_printf("[%s tid=%d]", name, tid) : nullptr;
}

void js_thread_names_expire(struct js_runtime *runtime)
{
    js_epoch_drop_caches(runtime->epoch, &threads_by_inner_tid);
}
