#include "threads/safepoints.h"

#include <unistd.h>

#include "target/tracer.h"

/* A thread that misses its breakpoints gets new ones in the next round, from where it is then. */
constexpr int MAX_ROUNDS = 30;
constexpr gint64 MAX_TIME = 100 * G_TIME_SPAN_MILLISECOND;

static gboolean is_busy(gconstpointer data, gconstpointer)
{
    const struct jitscope_thread *thread = data;
    return thread->tid && thread->may_run_java && !thread->has_last_java_frame;
}

void js_prepare_breakpoints(struct js_runtime *runtime)
{
    g_autoptr(js_error) ignored = nullptr;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    if (!runtime->code->list_next_safepoints || !js_runtime_threads(runtime, threads, &ignored) ||
        !g_ptr_array_find_with_equal_func(threads, nullptr, is_busy, nullptr))
        return;
    int fd = js_hardware_breakpoint_open(gettid(), (struct js_trap){}, &ignored);
    if (fd >= 0)
        close(fd);
}

/* Returns false if the thread's top Java frame is not between safepoints. */
static bool plan_run(struct js_walker *walker, const struct jitscope_thread *listed,
                     struct js_run *run)
{
    struct js_runtime *runtime = walker->runtime;
    struct jitscope_thread thread = *listed;
    const struct js_frame *top = js_walk_top(walker, &thread);
    if (!top || !top->site->scopes->position.approximate || top->kind != JITSCOPE_FRAME_COMPILED)
        return false;
    g_autoptr(GArray) pcs = g_array_new(false, false, sizeof(uint64_t));
    runtime->code->list_next_safepoints(runtime, top->code, top->pc, pcs);
    *run = (struct js_run){.tid = thread.tid};
    bool has_return = false;
    for (guint i = 0, count = 0; i < pcs->len && count < G_N_ELEMENTS(run->pcs); i++) {
        uint64_t pc = g_array_index(pcs, uint64_t, i);
        if (pc || !has_return)
            run->pcs[count++] = pc ?: top[1].pc;
        has_return |= !pc;
    }
    return true;
}

bool js_run_to_safepoints(struct js_walker *walker, const GPtrArray *threads)
{
    struct js_target *target = walker->runtime->target;
    if (!target->ops->run_on || !walker->runtime->code->list_next_safepoints)
        return false;
    g_autoptr(GPtrArray) busy = g_ptr_array_new();
    for (guint i = 0; i < threads->len; i++) {
        if (is_busy(threads->pdata[i], nullptr))
            g_ptr_array_add(busy, threads->pdata[i]);
    }
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct js_run));
    gint64 deadline = g_get_monotonic_time() + MAX_TIME;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        g_array_set_size(runs, 0);
        for (guint i = busy->len; i-- > 0 && g_get_monotonic_time() < deadline;) {
            struct js_run run;
            if (plan_run(walker, busy->pdata[i], &run))
                g_array_append_val(runs, run);
            else
                g_ptr_array_remove_index_fast(busy, i);
        }
        if (!runs->len)
            return round > 0;
        target->ops->run_on(target, runs, deadline);
        js_target_drop_pages(target);
    }
    return true;
}
