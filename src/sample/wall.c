/*
 * Samples every thread at each tick. A thread is stopped only if it has moved: one that has not
 * run, or that waits in the same call over the same stack, repeats its last sample.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "sample/source.h"
#include "target/proc.h"
#include "target/syscall.h"
#include "target/tracer.h"

constexpr int MAX_STACK = 1 << 20;
constexpr int SCHEDULE_SIZE = 80;

struct watched_thread {
    int tid, schedule_fd;
    uint64_t tick;                /* at which it was last seen */
    char schedule[SCHEDULE_SIZE]; /* its scheduler statistics, if it was waiting then */
    uint64_t pc, sp;
    GBytes *stack; /* of the last sample */
};

struct wall_source {
    struct js_source source;
    struct js_target *target;
    gint64 period, next_tick; /* in microseconds */
    uint64_t tick;
    GHashTable *threads;
    uint8_t stack[MAX_STACK];
};

static void free_thread(gpointer data)
{
    struct watched_thread *thread = data;
    if (thread->schedule_fd >= 0)
        close(thread->schedule_fd);
    g_bytes_unref(thread->stack);
    g_free(thread);
}

static struct watched_thread *watch(struct wall_source *source, int tid)
{
    struct watched_thread *thread = g_hash_table_lookup(source->threads, js_key(tid));
    if (!thread) {
        g_autofree char *path =
            g_strdup_printf("/proc/%d/task/%d/schedstat", source->target->pid, tid);
        thread = g_new0(struct watched_thread, 1);
        thread->tid = tid;
        thread->schedule_fd = open(path, O_RDONLY | O_CLOEXEC);
        g_hash_table_insert(source->threads, js_key(tid), thread);
    }
    thread->tick = source->tick;
    return thread;
}

static bool is_waiting_as_before(struct wall_source *source, const struct watched_thread *thread)
{
    struct js_syscall call;
    gsize size = 0;
    const void *before = thread->stack ? g_bytes_get_data(thread->stack, &size) : nullptr;
    return before && js_read_syscall(thread->tid, &call) && call.pc == thread->pc &&
           call.sp == thread->sp &&
           js_process_read(source->target, call.sp, source->stack, size) == size &&
           memcmp(before, source->stack, size) == 0;
}

static bool has_moved(struct wall_source *source, struct watched_thread *thread)
{
    char schedule[SCHEDULE_SIZE] = {};
    /* A kernel that keeps no such statistics shows zeros. */
    bool is_known =
        pread(thread->schedule_fd, schedule, sizeof schedule - 1, 0) > 0 && *schedule != '0';
    if (is_known && strcmp(schedule, thread->schedule) == 0)
        return false;
    bool is_waiting = is_waiting_as_before(source, thread);
    g_strlcpy(thread->schedule, is_waiting ? schedule : "", sizeof thread->schedule);
    return !is_waiting;
}

/* The C library puts a thread's own record right above its stack, and a guard above that. */
static size_t stack_size(const struct js_registers *registers)
{
    if (!js_registers_has(registers, JS_THREAD_POINTER))
        return MAX_STACK;
    return MIN(registers->value[JS_THREAD_POINTER] - registers->value[JS_SP], MAX_STACK);
}

static void copy_thread(struct wall_source *source, struct js_tracer *tracer,
                        struct watched_thread *thread, struct js_batch *batch)
{
    g_autoptr(js_error) error = nullptr;
    struct js_registers registers = {};
    g_clear_pointer(&thread->stack, g_bytes_unref);
    if (!js_tracer_registers(tracer, thread->tid, &registers, &error)) {
        batch->lost += error->code != JITSCOPE_ERROR_NOT_FOUND;
        return;
    }
    thread->pc = registers.value[JS_PC];
    thread->sp = registers.value[JS_SP];
    size_t size =
        js_process_read(source->target, thread->sp, source->stack, stack_size(&registers));
    if (js_tracer_stop_woken(tracer, thread->tid)) {
        copy_thread(source, tracer, thread, batch);
        return;
    }
    thread->stack = g_bytes_new(source->stack, size);
    struct js_sample sample = {
        .tid = thread->tid,
        .unknown = ~registers.known,
        .is_cut = size == MAX_STACK,
        .stack = {thread->sp, size, js_arena_copy(&batch->memory, source->stack, size)}};
    memcpy(sample.registers, registers.value, sizeof sample.registers);
    g_array_append_val(batch->samples, sample);
}

static gboolean has_ended(gpointer, gpointer thread, gpointer source)
{
    return ((struct watched_thread *)thread)->tick != ((struct wall_source *)source)->tick;
}

static bool tick(struct wall_source *source, struct js_batch *batch, js_error **error)
{
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) moved = g_array_new(false, false, sizeof(int));
    source->tick++;
    js_proc_threads(source->target->pid, tids, error);
    for (guint i = 0; i < tids->len; i++) {
        struct js_sample repeat = {g_array_index(tids, int, i), .is_repeat = true};
        if (has_moved(source, watch(source, repeat.tid)))
            g_array_append_val(moved, repeat.tid);
        else
            g_array_append_val(batch->samples, repeat);
    }
    g_hash_table_foreach_remove(source->threads, has_ended, source);
    struct js_tracer *tracer = moved->len ? js_tracer_create(source->target->pid, error) : nullptr;
    bool are_stopped = tracer && js_tracer_stop(tracer, moved, error);
    for (guint i = 0; are_stopped && i < moved->len; i++)
        copy_thread(source, tracer, watch(source, g_array_index(moved, int, i)), batch);
    g_clear_pointer(&tracer, js_tracer_release);
    return !*error;
}

/* Returns false if a signal came. */
static bool sleep_until(gint64 time)
{
    struct timespec when = {time / G_USEC_PER_SEC, time % G_USEC_PER_SEC * 1000};
    return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &when, nullptr) == 0;
}

static bool take(struct js_source *base, struct js_batch *batch, gint64 deadline, js_error **error)
{
    struct wall_source *source = (struct wall_source *)base;
    batch->since = g_get_monotonic_time();
    while (batch->memory.total < JS_FULL_BATCH && sleep_until(MIN(source->next_tick, deadline)) &&
           source->next_tick <= deadline && tick(source, batch, error)) {
        gint64 missed = (g_get_monotonic_time() - source->next_tick) / source->period;
        batch->lost += missed * g_hash_table_size(source->threads);
        source->next_tick += (missed + 1) * source->period;
    }
    return !*error;
}

static void restart(struct js_source *source, struct js_batch *)
{
    g_hash_table_remove_all(((struct wall_source *)source)->threads);
}

static void destroy(struct js_source *source)
{
    g_hash_table_unref(((struct wall_source *)source)->threads);
    g_free(source);
}

struct js_source *js_wall_source_open(struct js_target *target, int64_t period)
{
    struct wall_source *source = g_new0(struct wall_source, 1);
    source->source = (struct js_source){take, restart, destroy};
    source->target = target;
    source->period = period / 1000;
    source->next_tick = g_get_monotonic_time();
    source->threads = g_hash_table_new_full(nullptr, nullptr, nullptr, free_thread);
    return &source->source;
}
