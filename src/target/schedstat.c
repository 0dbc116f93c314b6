#include "target/schedstat.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct share {
    int tasks; /* the descriptor of /proc/PID/task */
    const int *tids;
    uint64_t *stamps;
    size_t count;
};

/* The file has the time on a CPU, the time waiting for one, and the number of runs. All only grow.
 */
static uint64_t read_stamp(int tasks, int tid)
{
    char text[80];
    g_snprintf(text, sizeof text, "%d/schedstat", tid);
    int fd = tasks < 0 ? -1 : openat(tasks, text, O_RDONLY | O_CLOEXEC);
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

static gpointer read_share(gpointer data)
{
    const struct share *share = data;
    for (size_t i = 0; i < share->count; i++)
        share->stamps[i] = read_stamp(share->tasks, share->tids[i]);
    return nullptr;
}

/* Each takes three system calls, often while the JVM is paused, so many are shared among CPUs. */
void js_read_schedstats(int pid, const int *tids, uint64_t *stamps, size_t count)
{
    constexpr size_t MOST_WORKERS = 4;
    constexpr size_t SMALLEST_SHARE = 64;
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    int tasks = open(path, O_PATH | O_CLOEXEC);
    size_t workers = CLAMP(count / SMALLEST_SHARE, 1, MOST_WORKERS);
    workers = workers > 1 ? MIN(workers, g_get_num_processors()) : 1;
    struct share shares[MOST_WORKERS];
    GThread *helpers[MOST_WORKERS] = {};
    for (size_t i = workers; i-- > 0;) {
        size_t first = count * i / workers;
        shares[i] = (struct share){tasks, tids + first, .count = count * (i + 1) / workers - first};
        shares[i].stamps = stamps + first;
        helpers[i] = i ? g_thread_try_new("jitscope", read_share, &shares[i], nullptr) : nullptr;
        if (!helpers[i])
            read_share(&shares[i]);
    }
    for (size_t i = 0; i < workers; i++)
        g_clear_pointer(&helpers[i], g_thread_join);
    if (tasks >= 0)
        close(tasks);
}

bool js_has_ticked_since(gint64 time)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return g_get_monotonic_time() - time > 2 * tick.tv_nsec / 1000;
}
