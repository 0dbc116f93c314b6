/* Whole outputs. Each holds the JVM still only while it reads, and formats afterwards. */
#include "api/vm.h"
#include "base/file.h"
#include "dwarf/export.h"
#include "text/code.h"
#include "text/stacks.h"
#include "walk/locks.h"
#include "walk/stops.h"
#include "walk/threads.h"

/* Returns whether it is ours to resume. */
static bool pause_for_report(jitscope_vm *vm, js_error **error)
{
    if (vm->is_paused)
        return false;
    *error = jitscope_pause(vm);
    return true;
}

static void resume_if(jitscope_vm *vm, bool is_ours)
{
    if (is_ours)
        jitscope_resume(vm);
}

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
    js_error *error = NULL;
    bool is_ours = pause_for_report(vm, &error);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    if (!error)
        read_threads(vm, options, thread, threads, &error);
    bool reads_on = !error && options & JITSCOPE_LOCALS;
    resume_if(vm, is_ours && !reads_on);
    if (error)
        return error;
    g_autoptr(GPtrArray) deadlocks = js_find_deadlocks(threads);
    struct js_stacks stacks = {vm->runtime, options, threads, deadlocks};
    GString *out = g_string_new(NULL);
    if (options & JITSCOPE_JSON)
        js_append_stacks_json(out, &stacks);
    else
        js_append_stacks_text(out, &stacks);
    resume_if(vm, is_ours && reads_on);

    *report = g_string_free(out, FALSE);
    *incomplete = 0;
    for (guint i = 0; i < threads->len; i++)
        *incomplete += ((struct jitscope_thread *)threads->pdata[i])->problem != NULL;
    return NULL;
}

jitscope_error *jitscope_report_code(jitscope_vm *vm, unsigned options, const char *query,
                                     char **report)
{
    js_error *error = NULL;
    bool is_ours = pause_for_report(vm, &error);
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    g_autoptr(GString) out = g_string_new(NULL);
    if (!error && js_select_code(vm->runtime, query, codes, &error) && query)
        js_append_code_blocks(out, vm->runtime, codes, options, &error);
    resume_if(vm, is_ours);
    if (!error && !query)
        js_append_code_list(out, codes, options);
    if (!error)
        *report = g_string_free(g_steal_pointer(&out), FALSE);
    return error;
}

jitscope_error *jitscope_write_symbols(jitscope_vm *vm, const char *path, size_t *skipped)
{
    js_error *error = NULL;
    bool is_ours = pause_for_report(vm, &error);
    size_t unreadable = 0;
    if (!error && js_export_symbols(vm->runtime, path, &unreadable, &error))
        *skipped = unreadable;
    resume_if(vm, is_ours);
    return error;
}

jitscope_error *jitscope_save_report(const char *path, const char *report)
{
    js_error *error = NULL;
    js_replace_file(path, report, strlen(report), &error);
    return error;
}
