/* Whole outputs. Each holds the JVM still only while it reads, and formats afterwards. */
#include "api/vm.h"
#include "base/file.h"
#include "perf/map.h"
#include "text/stacks.h"
#include "walk/locks.h"
#include "walk/threads.h"

static bool is_selected(const struct jitscope_thread *thread, const char *selector)
{
    char tid[16];
    g_snprintf(tid, sizeof tid, "%d", thread->tid);
    return g_strcmp0(thread->name, selector) == 0 || (thread->tid && strcmp(tid, selector) == 0) ||
           (thread->mounted && is_selected(thread->mounted, selector));
}

static bool read_threads(jitscope_vm *vm, unsigned options, const char *selector, GPtrArray *chosen,
                         js_error **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    if (!js_list_threads(vm->runtime, options, all, error))
        return false;
    for (guint i = 0; i < all->len; i++) {
        struct jitscope_thread *thread = all->pdata[i];
        js_identify_thread(vm->runtime, thread);
        if (selector && !is_selected(thread, selector))
            continue;
        js_walk_thread(&vm->walker, thread);
        js_find_locks(vm->runtime, thread);
        g_ptr_array_add(chosen, thread);
    }
    if (selector && !chosen->len)
        return js_fail(error, JITSCOPE_ERROR_NOT_FOUND,
                       "no thread has the name or id \"%s\". Leave out --thread to see them all",
                       selector);
    return chosen->len ||
           js_fail(error, JITSCOPE_ERROR_NOT_READY,
                   "the JVM in %s has no threads: it is still starting, or has shut down",
                   vm->target->description);
}

jitscope_error *jitscope_report_stacks(jitscope_vm *vm, unsigned options, const char *thread,
                                       char **report, size_t *incomplete)
{
    js_error *error = jitscope_pause(vm);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    if (error || !read_threads(vm, options, thread, threads, &error)) {
        jitscope_resume(vm);
        return error;
    }
    if (!(options & JITSCOPE_LOCALS))
        jitscope_resume(vm);
    g_autoptr(GPtrArray) deadlocks = js_find_deadlocks(threads);
    struct js_stacks stacks = {vm->runtime, options, threads, deadlocks};
    GString *out = g_string_new(NULL);
    if (options & JITSCOPE_JSON)
        js_append_stacks_json(out, &stacks);
    else
        js_append_stacks_text(out, &stacks);
    jitscope_resume(vm);

    *report = g_string_free(out, FALSE);
    *incomplete = vm->runtime->lacks_threads;
    for (guint i = 0; i < threads->len; i++)
        *incomplete += ((struct jitscope_thread *)threads->pdata[i])->problem != NULL;
    return NULL;
}

jitscope_error *jitscope_report_perf_map(jitscope_vm *vm, char **map, size_t *skipped)
{
    js_error *error = jitscope_pause(vm);
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    size_t unreadable = 0;
    if (!error)
        vm->runtime->ops->list_code(vm->runtime, codes, &unreadable, &error);
    jitscope_resume(vm);
    if (error)
        return error;
    GString *out = g_string_new(NULL);
    js_append_perf_map(out, codes);
    *map = g_string_free(out, FALSE);
    *skipped = unreadable;
    return NULL;
}

jitscope_error *jitscope_perf_map_path(jitscope_vm *vm, char **path)
{
    js_error *error = NULL;
    char *found = js_perf_map_path(vm->target, &error);
    if (found)
        *path = found;
    return error;
}

jitscope_error *jitscope_save_report(const char *path, const char *report)
{
    js_error *error = NULL;
    js_replace_file(path, report, &error);
    return error;
}
