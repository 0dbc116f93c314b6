#include "target/schedstat.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct slice {
    int task_dir; /* the descriptor of /proc/PID/task */
    const int *tids;
    uint64_t *stamps;
    size_t count;
};

/*
 * schedstat holds the time on a CPU, the time spent waiting for one, and the number of runs. All
 * three only grow, so their sum changes if any of them does.
 */
static uint64_t read_stamp(int task_dir, int tid)
{
    char text[80];
    g_snprintf(text, sizeof text, "%d/schedstat", tid);
    int fd = task_dir < 0 ? -1 : openat(task_dir, text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[MAX(size, 0)] = '\0';
    char *rest = text;
    uint64_t sum = 0;
    for (int i = 0; i < 3; i++)
        sum += strtoull(rest, &rest, 10);
    return sum;
}

static gpointer read_slice(gpointer data)
{
    const struct slice *slice = data;
    for (size_t i = 0; i < slice->count; i++)
        slice->stamps[i] = read_stamp(slice->task_dir, slice->tids[i]);
    return nullptr;
}

/*
 * Each stamp takes three system calls, often while the JVM is paused, so a long list is split among
 * threads.
 */
void js_read_schedstats(int pid, const int *tids, uint64_t *stamps, size_t count)
{
    constexpr size_t MAX_WORKERS = 4;
    constexpr size_t MIN_SLICE = 64;
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    int task_dir = open(path, O_PATH | O_CLOEXEC);
    size_t workers = CLAMP(count / MIN_SLICE, 1, MAX_WORKERS);
    workers = workers > 1 ? MIN(workers, g_get_num_processors()) : 1;
    struct slice slices[MAX_WORKERS];
    GThread *threads[MAX_WORKERS] = {};
    for (size_t i = workers; i-- > 0;) {
        size_t first = count * i / workers;
        slices[i] =
            (struct slice){task_dir, tids + first, .count = count * (i + 1) / workers - first};
        slices[i].stamps = stamps + first;
        threads[i] = i ? g_thread_try_new("jitscope", read_slice, &slices[i], nullptr) : nullptr;
        if (!threads[i])
            read_slice(&slices[i]);
    }
    for (size_t i = 0; i < workers; i++)
        g_clear_pointer(&threads[i], g_thread_join);
    if (task_dir >= 0)
        close(task_dir);
}

bool js_has_ticked_since(gint64 time)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return g_get_monotonic_time() - time > 2 * tick.tv_nsec / 1000;
}
