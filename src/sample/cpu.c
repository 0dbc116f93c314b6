/*
 * Samples CPU time with perf_event_open. A reader thread takes each record as it arrives, however
 * long earlier samples take to decode, because what a sample lacks must be read before the JVM
 * changes it.
 */
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "sample/source.h"
#include "sample/timers.h"
#include "target/proc.h"

constexpr int STACK_COPY_SIZE = 63 * 1024; /* a whole perf record must be under 64 KB */
constexpr gint64 MIN_TICK = G_TIME_SPAN_MILLISECOND;
constexpr gint64 WATCH_PERIOD = G_TIME_SPAN_MILLISECOND;
constexpr gint64 RESCAN_PERIOD = G_TIME_SPAN_SECOND;

struct cpu_source {
    struct js_source source;
    struct js_live_stacks *stacks;
    int64_t period;
    GThread *thread;
    int ready_fd, quit_fd; /* eventfds: the reader has a batch ready; the reader must exit */

    GMutex mutex; /* guards all the fields below */
    struct js_timers timers;
    struct js_batch pending;
    struct js_batch *collected; /* the last that was handed over, which may not be decoded yet */
    struct js_unloading_steps steps; /* at the last sighting of code */
    GArray *ended;                   /* tids whose last samples may still be in a ring */
    bool is_ready, is_dropping;
    bool was_lost, was_throttled;
    int64_t missed; /* the sum of the js_missed_times so far */
    struct js_cpu_times first_times, last_times;
    gint64 forked_at, rescanned_at, watched_at;
};

static void add_sample(struct cpu_source *source, struct js_sample *sample, const uint64_t *field)
{
    struct js_batch *batch = &source->pending;
    size_t depth = *field++;
    const uint64_t *chain = field;
    field += depth;
    for (; depth && *chain >= PERF_CONTEXT_MAX; depth--)
        chain++;
    sample->kernel_pcs = js_arena_copy(&batch->memory, chain, depth * sizeof *chain);
    sample->kernel_depth = depth;
    if (*field++ != PERF_SAMPLE_REGS_ABI_NONE) {
        const struct js_arch *arch = source->stacks->target->arch;
        field = arch->read_perf_registers(sample->registers, field);
        sample->known = arch->unwound;
    }
    size_t requested_size = *field++;
    size_t size = requested_size ? field[requested_size / sizeof *field] : 0;
    sample->is_cut = size && size == requested_size;
    sample->stack = (struct js_span){sample->registers[JS_SP], size, (const uint8_t *)field};
    source->is_ready |= js_complete_sample(source->stacks, sample, &batch->memory) ||
                        batch->memory.total > JS_FULL_BATCH;
    g_array_append_vals(batch->samples, sample, 1);
}

static void take_sample(struct cpu_source *source, int cpu, const uint64_t *fields)
{
    struct js_sample sample = {.tid = (int)(fields[0] >> 32), .time = (gint64)(fields[1] / 1000)};
    sample.count = js_timers_count(&source->timers, sample.tid, cpu);
    if (source->is_dropping || source->pending.memory.total > 4 * JS_FULL_BATCH)
        source->pending.lost += sample.count;
    else if (sample.count)
        add_sample(source, &sample, fields + 2);
}

static void note_fork(struct cpu_source *source, int pid, int tid)
{
    g_autoptr(js_error) ignored = nullptr; /* its time is then counted as unsampled */
    if (pid != source->timers.pid)
        return;
    js_timers_attach(&source->timers, tid, &ignored);
    source->forked_at = g_get_monotonic_time();
    source->pending.has_new_threads = true;
}

static void add_busy_time(struct js_ring *ring, int64_t now)
{
    if (ring->busy_since && now > ring->busy_since) {
        ring->busy += now - ring->busy_since;
        ring->busy_since = now;
    }
}

static void note_switch(struct js_ring *ring, unsigned flags, int tid, int64_t time)
{
    bool is_out = flags & PERF_RECORD_MISC_SWITCH_OUT;
    add_busy_time(ring, time);
    ring->busy_since = is_out ? 0 : MAX(time, ring->busy_since);
    ring->switched_at = time;
    ring->running = is_out && !(flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) ? 0 : tid;
}

static void take_record(struct js_ring *ring, const struct perf_event_header *header, void *context)
{
    struct cpu_source *source = context;
    const int *ids = (const int *)(header + 1);
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        take_sample(source, ring->cpu, (const uint64_t *)ids);
        /* A thread that has been running since before we attached has had no switch record. */
        if (source->timers.attributes.context_switch)
            note_switch(ring, 0, ids[1], ((const int64_t *)ids)[1]);
        break;
    case PERF_RECORD_FORK:
        note_fork(source, ids[0], ids[2]);
        break;
    case PERF_RECORD_EXIT:
        g_array_append_val(source->ended, ids[2]);
        note_switch(ring, PERF_RECORD_MISC_SWITCH_OUT, ids[2], ((const int64_t *)ids)[2]);
        break;
    case PERF_RECORD_SWITCH:
        note_switch(ring, header->misc, ids[1], ((const int64_t *)ids)[1]);
        break;
    default:
        source->was_lost |= header->type == PERF_RECORD_LOST;
        source->was_throttled |= header->type == PERF_RECORD_THROTTLE;
    }
}

static void detach(struct cpu_source *source, int tid)
{
    constexpr int PERIODS_OF_LONG_THREAD = 20;
    int64_t total;
    struct js_missed_time missed = {tid, js_timers_detach(&source->timers, tid, &total), false};
    missed.is_long_running = total > PERIODS_OF_LONG_THREAD * source->period;
    if (source->timers.attributes.exclude_kernel && missed.nanoseconds) {
        g_array_append_val(source->pending.missed, missed);
        source->missed += missed.nanoseconds;
    }
}

/* Threads are detached one drain after they end, by when their last samples have been taken. */
static void drain(struct cpu_source *source)
{
    guint known = source->ended->len;
    js_rings_drain(&source->timers.rings, take_record, source);
    for (guint i = 0; i < known; i++)
        detach(source, g_array_index(source->ended, int, i));
    g_array_remove_range(source->ended, 0, known);
}

/*
 * With exclude_kernel, time in the kernel gets no samples. So read the Java stack of each running
 * thread that is in a call out of Java code, from which kernel_time.c attributes that time.
 */
static void sample_calls(struct cpu_source *source, gint64 due, gint64 now)
{
    constexpr uint64_t WAKEUP_LATENCY = 200; /* in microseconds */
    /* In nanoseconds. One call sample says little about a longer time than this. */
    constexpr int64_t MAX_CALL_WEIGHT = 100'000'000;
    const GPtrArray *rings = source->timers.rings.by_cpu;
    for (guint i = 0; i < rings->len && source->pending.memory.total < JS_FULL_BATCH; i++) {
        struct js_ring *ring = rings->pdata[i];
        /*
         * A preempted thread counts only if our own wakeup preempted it, which happens at a random
         * point. The points at which the scheduler preempts are biased.
         */
        if (!ring || !ring->running ||
            (!ring->busy_since && (uint64_t)(ring->switched_at / 1000 - due) > WAKEUP_LATENCY))
            continue;
        add_busy_time(ring, now * 1000);
        int64_t count = MIN(ring->busy, MAX(MAX_CALL_WEIGHT, source->period)) / source->period;
        ring->busy %= source->period;
        struct js_sample sample = {JS_SAMPLE_CALL, ring->running, count, .time = now};
        if (count && js_sample_call(source->stacks, &sample, &source->pending.memory))
            g_array_append_val(source->pending.samples, sample);
    }
}

/* A fork record is missed if the parent thread is not attached yet, or if records are lost. */
static void rescan_threads(struct cpu_source *source)
{
    g_autoptr(js_error) ignored = nullptr;
    guint known = g_hash_table_size(source->timers.threads);
    js_timers_rescan(&source->timers, source->ended, &ignored);
    source->pending.has_new_threads |= g_hash_table_size(source->timers.threads) > known;
}

static void sight_code(struct cpu_source *source, struct js_batch *batch)
{
    js_sight_sampled_code(source->stacks,
                          &g_array_index(batch->samples, struct js_sample, batch->sighted),
                          batch->samples->len - batch->sighted);
    batch->sighted = batch->samples->len;
}

/*
 * The first step towards freeing code is the last chance to see what the waiting samples ran. The
 * decoder may be too far behind, so their methods are noted here.
 */
static void watch_unloading(struct cpu_source *source)
{
    struct js_unloading_steps steps = js_steps_now(&source->stacks->unloading);
    if (js_are_same_steps(steps, source->steps))
        return;
    source->steps = steps;
    drain(source);
    if (source->collected)
        sight_code(source, source->collected);
    sight_code(source, &source->pending);
    source->is_ready = true;
}

/*
 * Returns the microseconds until more work is due. A fork record does not wake the reader, so it
 * polls more often while threads are being created.
 */
static gint64 do_due_work(struct cpu_source *source, gint64 *next_tick)
{
    constexpr gint64 POLL_WHILE_FORKING = 500;
    constexpr gint64 MAX_TICK = 10 * G_TIME_SPAN_MILLISECOND;
    drain(source);
    gint64 now = g_get_monotonic_time();
    if (source->stacks->sampling.counter_count && now - source->watched_at >= WATCH_PERIOD) {
        source->watched_at = now;
        watch_unloading(source);
    }
    if (now >= *next_tick) {
        sample_calls(source, *next_tick, now);
        /* A random interval keeps step with neither the samples nor the program. */
        gint64 tick = source->timers.attributes.exclude_kernel
                          ? CLAMP(source->period / 1000, MIN_TICK, MAX_TICK)
                          : MAX_TICK;
        *next_tick = now + g_random_int_range((int)tick / 2, (int)tick * 3 / 2);
    }
    if (now - source->rescanned_at > RESCAN_PERIOD) {
        source->rescanned_at = now;
        rescan_threads(source);
    }
    if (source->is_ready)
        eventfd_write(source->ready_fd, 1);
    bool is_forking = now - source->forked_at < 100 * G_TIME_SPAN_MILLISECOND;
    return is_forking ? MIN(*next_tick - now, POLL_WHILE_FORKING) : *next_tick - now;
}

static gpointer run_reader(gpointer data)
{
    struct cpu_source *source = data;
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(struct pollfd));
    g_array_append_vals(waits, &(struct pollfd){source->quit_fd, POLLIN, 0}, 1);
    for (gint64 next_tick = 0; !g_array_index(waits, struct pollfd, 0).revents;) {
        g_mutex_lock(&source->mutex);
        struct timespec timeout = {0, do_due_work(source, &next_tick) * 1000};
        const GPtrArray *rings = source->timers.rings.by_cpu;
        g_array_set_size(waits, 1);
        for (guint i = 0; i < rings->len; i++) {
            const struct js_ring *ring = rings->pdata[i];
            if (ring)
                g_array_append_vals(waits, &(struct pollfd){ring->fd, POLLIN, 0}, 1);
        }
        g_mutex_unlock(&source->mutex);
        ppoll((struct pollfd *)waits->data, waits->len, &timeout, nullptr);
    }
    return nullptr;
}

static bool await_samples(struct js_source *base, gint64 deadline, js_error **)
{
    const struct cpu_source *source = (struct cpu_source *)base;
    gint64 left = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
    poll(&(struct pollfd){source->ready_fd, POLLIN, 0}, 1, (int)MAX(left, 0));
    return true;
}

static void end_thread(struct cpu_source *source)
{
    eventfd_write(source->quit_fd, 1);
    g_clear_pointer(&source->thread, g_thread_join);
}

/* The process's CPU clock shows how much time no sample stands for, whatever the cause. */
static void count_unsampled_time(struct cpu_source *source)
{
    struct js_batch *batch = &source->pending;
    g_autoptr(GList) tids = g_hash_table_get_keys(source->timers.threads);
    for (const GList *each = tids; each; each = each->next)
        detach(source, GPOINTER_TO_INT(each->data));
    int64_t left =
        source->last_times.total - source->first_times.total - source->timers.sampled_time;
    int64_t in_kernel = MAX(source->missed, 0);
    source->was_lost |= source->timers.rings.has_overflowed;
    /* A lost sample looks like kernel time, so cap that at the system time of the process. */
    if (source->was_lost || source->was_throttled)
        in_kernel = MIN(in_kernel, source->last_times.system - source->first_times.system);
    g_array_append_vals(batch->missed,
                        &(struct js_missed_time){.nanoseconds = in_kernel - source->missed}, 1);
    if (!batch->lost && !source->was_lost)
        batch->loss = source->was_throttled ? "[throttled]" : "[unsampled]";
    batch->lost += MAX(left - in_kernel, 0) / source->period;
}

static void collect(struct js_source *base, struct js_batch *batch, bool is_last)
{
    struct cpu_source *source = (struct cpu_source *)base;
    if (is_last)
        end_thread(source);
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&source->mutex);
    eventfd_t ignored;
    eventfd_read(source->ready_fd, &ignored);
    if (is_last || !source->is_ready)
        js_proc_cpu_times(source->timers.pid, &source->last_times);
    js_batch_reset(batch);
    drain(source);
    if (is_last)
        count_unsampled_time(source);
    struct js_batch empty = *batch;
    *batch = source->pending;
    source->pending = empty;
    source->collected = batch;
    source->is_ready = false;
}

static void restart(struct js_source *base)
{
    struct cpu_source *source = (struct cpu_source *)base;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&source->mutex);
    struct js_batch *batch = &source->pending;
    source->is_dropping = true;
    drain(source);
    source->is_dropping = false;
    for (guint i = 0; i < batch->samples->len; i++) {
        const struct js_sample *sample = &g_array_index(batch->samples, struct js_sample, i);
        batch->lost += sample->kind == JS_SAMPLE_CALL ? 0 : sample->count;
    }
    g_array_set_size(batch->samples, 0);
    batch->sighted = 0;
    batch->since = g_get_monotonic_time();
}

static void destroy(struct js_source *base)
{
    struct cpu_source *source = (struct cpu_source *)base;
    end_thread(source);
    js_timers_clear(&source->timers);
    js_batch_clear(&source->pending);
    g_array_unref(source->ended);
    g_mutex_clear(&source->mutex);
    close(source->ready_fd);
    close(source->quit_fd);
    g_free(source);
}

/* The reader blocks every signal, so that signals go to the caller's threads. */
static bool start_thread(struct cpu_source *source, js_error **error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    g_autoptr(GError) failure = nullptr;
    source->thread = g_thread_try_new("jitscope-sample", run_reader, source, &failure);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return source->thread || js_fail(error, JITSCOPE_ERROR_SYSTEM, "%s", failure->message);
}

static struct js_source *open_source(struct js_live_stacks *stacks, int64_t period,
                                     js_error **error)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .task = 1,
        .sample_id_all = 1,
        .exclude_callchain_user = 1,
        .wakeup_events = 1,
        .sample_regs_user = stacks->target->arch->perf_register_mask,
        .sample_stack_user = STACK_COPY_SIZE,
    };
    struct cpu_source *source = g_new0(struct cpu_source, 1);
    source->source = (struct js_source){await_samples, collect, restart, destroy};
    source->stacks = stacks;
    source->period = period;
    source->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    source->quit_fd = eventfd(0, EFD_CLOEXEC);
    source->ended = g_array_new(false, false, sizeof(int));
    g_mutex_init(&source->mutex);
    js_batch_init(&source->pending);
    js_proc_cpu_times(stacks->target->pid, &source->first_times);
    if (js_timers_start(&source->timers, stacks->target->pid, period, attributes, error) &&
        start_thread(source, error))
        return &source->source;
    destroy(&source->source);
    return nullptr;
}

const struct js_source_type js_cpu_source = {{"cpu", "nanoseconds", "CPU"}, .open = open_source};
