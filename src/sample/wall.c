/*
 * Samples wall-clock time: every thread at each tick. A thread is stopped only if it has moved. A
 * thread that has not run, or that waits in the same system call with the same stack, repeats its
 * last sample.
 */
#include <time.h>

#include "sample/source.h"
#include "target/proc.h"
#include "target/schedstat.h"
#include "target/syscall.h"
#include "target/tracer.h"

constexpr int MAX_STACK = 1 << 20;

struct watched_thread {
    uint64_t tick;      /* the last tick at which it was seen */
    uint64_t schedstat; /* its schedstat if it was waiting then, or 0 */
    guint index;        /* of that tick's sample in the pending batch */
    uint64_t pc, sp;
    GBytes *stack; /* of the last sample */
};

struct wall_source {
    struct js_source source;
    struct js_live_stacks *stacks;
    struct js_target *target;
    gint64 period, next_tick; /* in microseconds */
    uint64_t tick;
    GHashTable *threads;
    struct js_batch pending;
    bool is_ready;
    uint8_t stack[MAX_STACK];
};

static void free_thread(gpointer data)
{
    struct watched_thread *thread = data;
    g_bytes_unref(thread->stack);
    g_free(thread);
}

static struct watched_thread *mark_seen(struct wall_source *source, int tid)
{
    struct watched_thread *thread = g_hash_table_lookup(source->threads, js_key(tid));
    if (!thread) {
        thread = g_new0(struct watched_thread, 1);
        g_hash_table_insert(source->threads, js_key(tid), thread);
        source->pending.has_new_threads = true;
    }
    thread->tick = source->tick;
    return thread;
}

static bool is_waiting_as_before(struct wall_source *source, int tid,
                                 const struct watched_thread *thread)
{
    struct js_syscall call;
    gsize size = 0;
    const void *before = thread->stack ? g_bytes_get_data(thread->stack, &size) : nullptr;
    return before && js_read_syscall(tid, &call) && call.pc == thread->pc &&
           call.sp == thread->sp &&
           js_process_read(source->target, call.sp, source->stack, size) == size &&
           memcmp(before, source->stack, size) == 0;
}

static bool has_moved(struct wall_source *source, int tid, struct watched_thread *thread,
                      uint64_t schedstat)
{
    if (schedstat && schedstat == thread->schedstat)
        return false;
    bool is_waiting = is_waiting_as_before(source, tid, thread);
    thread->schedstat = is_waiting ? schedstat : 0;
    return !is_waiting;
}

/*
 * The C library puts a thread's control block right above its stack, and a guard above that. So the
 * thread pointer bounds the copy.
 */
static size_t stack_size(const struct js_registers *registers)
{
    if (!js_registers_has(registers, js_host_arch()->thread_pointer))
        return MAX_STACK;
    return MIN(registers->value[js_host_arch()->thread_pointer] - registers->value[JS_SP],
               MAX_STACK);
}

static void copy_thread(int tid, const struct js_registers *registers, void *context)
{
    struct wall_source *source = context;
    struct watched_thread *thread = mark_seen(source, tid);
    thread->pc = registers->value[JS_PC];
    thread->sp = registers->value[JS_SP];
    size_t size = js_process_read(source->target, thread->sp, source->stack, stack_size(registers));
    struct js_sample *sample =
        &g_array_index(source->pending.samples, struct js_sample, thread->index);
    *sample = (struct js_sample){.tid = tid,
                                 .time = g_get_monotonic_time(),
                                 .known = registers->known & source->target->arch->unwound,
                                 .is_cut = size == MAX_STACK,
                                 .stack = {thread->sp, size, source->stack}};
    memcpy(sample->registers, registers->value, sizeof sample->registers);
    source->is_ready |= js_complete_sample(source->stacks, sample, &source->pending.memory);
    g_bytes_unref(thread->stack);
    thread->stack = g_bytes_new(source->stack, MIN(size, sample->stack.size));
}

static gboolean has_ended(gpointer, gpointer thread, gpointer source)
{
    return ((struct watched_thread *)thread)->tick != ((struct wall_source *)source)->tick;
}

static void sample_threads(struct wall_source *source, const GArray *tids, js_error **error)
{
    GArray *samples = source->pending.samples;
    g_autoptr(GArray) moved = g_array_new(false, false, sizeof(int));
    g_autofree uint64_t *schedstats = g_new(uint64_t, tids->len);
    js_read_schedstats(source->target->pid, (const int *)tids->data, schedstats, tids->len);
    for (guint i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);
        struct watched_thread *thread = mark_seen(source, tid);
        bool is_repeat = !has_moved(source, tid, thread, schedstats[i]);
        thread->index = samples->len;
        /* If a thread that has moved cannot be stopped, this empty sample counts as lost. */
        struct js_sample sample = {is_repeat ? JS_SAMPLE_REPEAT : JS_SAMPLE_STACK, .tid = tid};
        g_array_append_val(samples, sample);
        if (!is_repeat) {
            g_clear_pointer(&thread->stack, g_bytes_unref);
            g_array_append_val(moved, tid);
        }
    }
    if (moved->len)
        js_visit_threads(source->target->pid, moved, copy_thread, source, error);
}

/*
 * Ticks are slowest and latest when the program is busy. To avoid a bias towards idle times, each
 * tick also counts for the periods by which it was delayed.
 */
static bool tick(struct wall_source *source, js_error **error)
{
    constexpr gint64 MAX_DELAY = G_TIME_SPAN_SECOND; /* longer means that we were suspended */
    GArray *samples = source->pending.samples;
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    guint first = samples->len;
    gint64 delay = g_get_monotonic_time() - source->next_tick;
    gint64 missed_ticks = delay > MAX_DELAY ? delay / source->period : 0;
    source->tick++;
    js_steps_now(&source->stacks->unloading); /* a recent reading narrows the doubt */
    js_proc_threads(source->target->pid, tids, error);
    sample_threads(source, tids, error);
    g_hash_table_foreach_remove(source->threads, has_ended, source);
    gint64 count = (g_get_monotonic_time() - source->next_tick) / source->period + 1;
    source->next_tick += count * source->period;
    source->pending.lost += missed_ticks * tids->len;
    for (guint i = first; i < samples->len; i++)
        g_array_index(samples, struct js_sample, i).count = count - missed_ticks;
    return !*error;
}

/* Returns false if a signal came. */
static bool sleep_until(gint64 time)
{
    struct timespec when = {time / G_USEC_PER_SEC, time % G_USEC_PER_SEC * 1000};
    return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &when, nullptr) == 0;
}

static bool await_samples(struct js_source *base, gint64 deadline, js_error **error)
{
    struct wall_source *source = (struct wall_source *)base;
    source->is_ready = false;
    source->pending.since = g_get_monotonic_time();
    while (source->pending.memory.total < JS_FULL_BATCH && !source->is_ready &&
           sleep_until(MIN(source->next_tick, deadline)) && source->next_tick <= deadline &&
           tick(source, error))
        continue;
    return !*error;
}

static void collect(struct js_source *base, struct js_batch *batch, bool)
{
    struct wall_source *source = (struct wall_source *)base;
    js_batch_reset(batch);
    struct js_batch empty = *batch;
    *batch = source->pending;
    source->pending = empty;
}

static void restart(struct js_source *source)
{
    g_hash_table_remove_all(((struct wall_source *)source)->threads);
}

static void destroy(struct js_source *base)
{
    struct wall_source *source = (struct wall_source *)base;
    g_hash_table_unref(source->threads);
    js_batch_clear(&source->pending);
    g_free(source);
}

static struct js_source *open_source(struct js_live_stacks *stacks, int64_t period, js_error **)
{
    struct wall_source *source = g_new0(struct wall_source, 1);
    source->source = (struct js_source){await_samples, collect, restart, destroy};
    source->stacks = stacks;
    source->target = stacks->target;
    source->period = period / 1000;
    source->next_tick = g_get_monotonic_time();
    source->threads = g_hash_table_new_full(nullptr, nullptr, nullptr, free_thread);
    js_batch_init(&source->pending);
    return &source->source;
}

const struct js_source_type js_wall_source = {
    {"wall", "nanoseconds", "Wall clock"}, .samples_waiting_threads = true, .open = open_source};
