#include "sample/timers.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/arena.h"
#include "target/proc.h"

constexpr int MAX_CPUS = 8192; /* as in the kernel; a cpu_set_t holds only 1024 */
constexpr int SAMPLES_BEFORE_DOUBLING = 8;
constexpr int64_t NANOSECONDS = 1'000'000'000;

struct timer {
    int cpu, fd;
    int64_t period;
    int64_t extra_weight; /* time that its next sample stands for, beyond the period */
    int samples;          /* at this period */
};

struct timed_thread {
    GArray *timers;
    int64_t time_before_attach; /* a new thread's CPU time, added to its first sample */
    int64_t sampled_time;
    int64_t remainder; /* of its time, short of a whole period */
};

/*
 * Returns the CPUs, as ints, that TID may run on. They exclude any offline or outside its cpuset.
 */
static GArray *allowed_cpus(int tid)
{
    cpu_set_t sets[MAX_CPUS / CPU_SETSIZE] = {};
    GArray *cpus = g_array_new(false, false, sizeof(int));
    sched_getaffinity(tid, sizeof sets, sets);
    for (int cpu = 0, count = CPU_COUNT_S(sizeof sets, sets); (int)cpus->len < count; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof sets, sets))
            g_array_append_val(cpus, cpu);
    }
    return cpus;
}

static void free_thread(gpointer data)
{
    struct timed_thread *thread = data;
    for (guint i = 0; i < thread->timers->len; i++)
        close(g_array_index(thread->timers, struct timer, i).fd);
    g_array_unref(thread->timers);
    g_free(thread);
}

static int64_t read_number(const char *path)
{
    g_autofree char *text = nullptr;
    return g_file_get_contents(path, &text, nullptr, nullptr) ? g_ascii_strtoll(text, nullptr, 10)
                                                              : 0;
}

static int open_timer(struct js_timers *timers, int tid, int cpu, int64_t period)
{
    struct perf_event_attr *attributes = &timers->attributes;
    attributes->sample_period = period;
    int fd = js_perf_event_open(attributes, tid, cpu);
    if (fd >= 0 || errno != EACCES || attributes->exclude_kernel || timers->has_started)
        return fd;
    /* Kernel time now gets no samples. To attribute it, we need to know which thread is running. */
    attributes->exclude_kernel = attributes->exclude_callchain_kernel = 1;
    attributes->context_switch = 1;
    return js_perf_event_open(attributes, tid, cpu);
}

static bool add_timer(struct js_timers *timers, struct timed_thread *thread, int tid, int cpu,
                      js_error **error)
{
    const struct js_ring *ring = js_ring_for(&timers->rings, cpu, error);
    if (!ring)
        return false;
    /* With equal periods, threads that do the same work would all be sampled at the same points. */
    int64_t period = (int64_t)((double)timers->initial_period * g_random_double_range(1, 1.5));
    period = MIN(period, timers->period);
    /* On average half a period goes unsampled when a thread ends, so the first sample adds that. */
    struct timer timer = {cpu, open_timer(timers, tid, cpu, period), period, period / 2, 0};
    if (timer.fd < 0)
        return errno != ESRCH && js_explain_perf_failure(error);
    g_array_append_val(thread->timers, timer);
    return ioctl(timer.fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0 ||
           js_fail_errno(error, "cannot set up the perf event of thread %d", tid);
}

bool js_timers_attach(struct js_timers *timers, int tid, js_error **error)
{
    if (g_hash_table_contains(timers->threads, js_key(tid)))
        return true;
    struct timed_thread *thread = g_new0(struct timed_thread, 1);
    thread->timers = g_array_new(false, false, sizeof(struct timer));
    thread->remainder = timers->requested_period / 2; /* rounds its count to the nearest */
    g_hash_table_insert(timers->threads, js_key(tid), thread);
    g_autoptr(GArray) cpus = allowed_cpus(tid);
    for (guint i = 0;
         i < cpus->len && add_timer(timers, thread, tid, g_array_index(cpus, int, i), error);)
        i++;
    if (timers->has_started) {
        /* The first sample stands for this time too, but is typical of only a short stretch. */
        constexpr int64_t MAX_TIME_BEFORE_ATTACH = 2'000'000;
        g_autofree char *path = g_strdup_printf("/proc/%d/schedstat", tid);
        int64_t used = read_number(path);
        thread->time_before_attach = MIN(used, MAX_TIME_BEFORE_ATTACH);
    }
    return !*error;
}

bool js_timers_rescan(struct js_timers *timers, GArray *ended, js_error **error)
{
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    g_autoptr(GHashTable) alive = g_hash_table_new(nullptr, nullptr);
    js_proc_threads(timers->pid, tids, error);
    for (guint i = 0; i < tids->len; i++) {
        g_hash_table_add(alive, js_key(g_array_index(tids, int, i)));
        if (!*error)
            js_timers_attach(timers, g_array_index(tids, int, i), error);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, timers->threads);
    for (gpointer key; ended && g_hash_table_iter_next(&iterator, &key, nullptr);) {
        int tid = GPOINTER_TO_INT(key);
        if (!g_hash_table_contains(alive, key))
            g_array_append_val(ended, tid);
    }
    return !*error;
}

bool js_timers_start(struct js_timers *timers, int pid, int64_t period,
                     struct perf_event_attr attributes, js_error **error)
{
    constexpr int64_t MIN_PERIOD = 250'000;
    constexpr int MAX_SPEEDUP = 16;
    /* The kernel throttles by the number of samples in one tick, so stay well under its limit. */
    int64_t max_rate = read_number("/proc/sys/kernel/perf_event_max_sample_rate");
    int64_t min_period = max_rate > 0 ? 2 * NANOSECONDS / max_rate : 0;
    g_autoptr(GArray) cpus = allowed_cpus(pid);
    timers->pid = pid;
    timers->requested_period = period;
    timers->period = MAX(period, min_period);
    timers->initial_period = MAX(MAX(period / MAX_SPEEDUP, MIN_PERIOD), min_period);
    timers->attributes = attributes;
    timers->threads = g_hash_table_new_full(nullptr, nullptr, nullptr, free_thread);
    return timers->has_started = js_rings_open(&timers->rings, cpus, error) &&
                                 js_timers_rescan(timers, nullptr, error);
}

void js_timers_clear(struct js_timers *timers)
{
    g_hash_table_unref(timers->threads);
    js_rings_clear(&timers->rings);
}

static int compare_cpu(gconstpointer timer, gconstpointer cpu)
{
    return ((const struct timer *)timer)->cpu - *(const int *)cpu;
}

static int64_t take_sample_weight(const struct js_timers *timers, struct timed_thread *thread,
                                  int cpu)
{
    guint index;
    if (!g_array_binary_search(thread->timers, &cpu, compare_cpu, &index))
        return 0;
    struct timer *timer = &g_array_index(thread->timers, struct timer, index);
    int64_t weight = timer->period + timer->extra_weight;
    timer->extra_weight = 0;
    if (timer->period < timers->period && ++timer->samples == SAMPLES_BEFORE_DOUBLING) {
        /* The ioctl starts a new period, a moment after the sample. */
        int64_t longer = MIN(2 * timer->period, timers->period);
        ioctl(timer->fd, PERF_EVENT_IOC_PERIOD, &longer);
        weight += (longer - timer->period) / 2;
        *timer = (struct timer){cpu, timer->fd, longer, 0, 0};
    }
    thread->sampled_time += weight;
    weight += thread->time_before_attach;
    thread->time_before_attach = 0;
    return weight;
}

/*
 * Samples have different weights, so each counts for the periods that its weight completes. Threads
 * that have run for less than a period pool their remainders. Every other thread has its own, since
 * a shared remainder would move counts at random between threads that run side by side.
 */
int64_t js_timers_count(struct js_timers *timers, int tid, int cpu)
{
    struct timed_thread *thread = g_hash_table_lookup(timers->threads, js_key(tid));
    if (!thread)
        return 0;
    int64_t *remainder = thread->sampled_time < timers->requested_period ? &timers->shared_remainder
                                                                         : &thread->remainder;
    int64_t weight = take_sample_weight(timers, thread, cpu);
    int64_t count = (*remainder + weight) / timers->requested_period;
    *remainder = (*remainder + weight) % timers->requested_period;
    timers->sampled_time += weight;
    return count;
}

int64_t js_timers_detach(struct js_timers *timers, int tid, int64_t *total)
{
    const struct timed_thread *thread = g_hash_table_lookup(timers->threads, js_key(tid));
    int64_t sampled_time = thread ? thread->sampled_time : 0;
    *total = 0;
    for (guint i = 0; thread && i < thread->timers->len; i++) {
        int64_t count;
        if (read(g_array_index(thread->timers, struct timer, i).fd, &count, sizeof count) > 0)
            *total += count;
    }
    g_hash_table_remove(timers->threads, js_key(tid));
    return *total - sampled_time;
}
