#include "model/runtime.h"

void js_runtime_init(struct js_runtime *runtime, struct js_target *target)
{
    runtime->target = target;
    runtime->reference_size = JS_WORD;
    runtime->epoch = &runtime->pause_epoch;
}

void js_runtime_destroy(struct js_runtime *runtime)
{
    js_epoch_clear(&runtime->pause_epoch);
    runtime->destroy(runtime);
}

js_epoch_scope js_enter_epoch(struct js_runtime *runtime, struct js_epoch *epoch)
{
    js_epoch_scope scope = {runtime, runtime->epoch};
    runtime->epoch = epoch;
    return scope;
}

void js_leave_epoch(const js_epoch_scope *scope)
{
    scope->runtime->epoch = scope->outer;
}

static bool kernel_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error)
{
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    runtime->target->ops->threads(runtime->target, tids, error);
    for (guint i = 0; i < tids->len; i++) {
        struct jitscope_thread *thread =
            js_arena_new(&runtime->epoch->arena, struct jitscope_thread, 1);
        thread->tid = g_array_index(tids, int, i);
        thread->may_run_java = true;
        g_ptr_array_add(threads, thread);
    }
    return !*error;
}

bool js_runtime_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error)
{
    return (runtime->threads ? runtime->threads->list : kernel_threads)(runtime, threads, error);
}

bool js_runtime_virtual_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error)
{
    return !runtime->threads || runtime->threads->list_virtual(runtime, threads, error);
}
