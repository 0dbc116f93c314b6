#include "sample/rings.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/target.h"

constexpr size_t MIN_RING_SIZE = 128 << 10;     /* two samples */
constexpr size_t GRANTED_RING_SIZE = 512 << 10; /* by kernel.perf_event_mlock_kb, for each CPU */
constexpr size_t MAX_TOTAL_SIZE = 32 << 20;

int js_perf_event_open(struct perf_event_attr *attributes, int tid, int cpu)
{
    /* All events of one ring must have the same clock. */
    attributes->size = sizeof *attributes;
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool js_explain_perf_failure(js_error **error)
{
    if (errno == EMFILE)
        return js_fail(error, JITSCOPE_ERROR_SYSTEM,
                       "sampling takes a file descriptor for each thread and processor. Raise "
                       "`ulimit -Hn`, or use --wall");
    const char *cause = g_strerror(errno);
    return js_fail(
        error, JITSCOPE_ERROR_PERMISSION,
        "cannot use perf events: %s. kernel.perf_event_paranoid or a container's seccomp "
        "policy may forbid them. Use --wall, which does not need them",
        cause);
}

static void free_ring(gpointer data)
{
    struct js_ring *ring = data;
    if (!ring)
        return;
    munmap(ring->control, JS_PAGE_SIZE + ring->size);
    close(ring->fd);
    g_free(ring);
}

void js_rings_clear(struct js_rings *rings)
{
    g_ptr_array_unref(rings->by_cpu);
}

/* The ring belongs to a dummy event on our own process, so it outlives every thread of the JVM. */
static struct js_ring *open_ring(size_t size, int cpu, js_error **error)
{
    struct perf_event_attr dummy = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .exclude_kernel = 1,
                                    .watermark = 1,
                                    .wakeup_watermark = size / 4};
    int fd = js_perf_event_open(&dummy, getpid(), cpu);
    if (fd < 0) {
        js_explain_perf_failure(error);
        return nullptr;
    }
    void *control = mmap(nullptr, JS_PAGE_SIZE + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (control != MAP_FAILED)
        return g_memdup2(&(struct js_ring){cpu, fd, control, .size = size}, sizeof(struct js_ring));
    close(fd);
    js_fail(error, JITSCOPE_ERROR_SYSTEM,
            "cannot lock memory for perf events. Raise kernel.perf_event_mlock_kb or `ulimit -l`, "
            "or use --wall");
    return nullptr;
}

struct js_ring *js_ring_for(struct js_rings *rings, int cpu, js_error **error)
{
    g_ptr_array_set_size(rings->by_cpu, MAX((int)rings->by_cpu->len, cpu + 1));
    if (!rings->by_cpu->pdata[cpu])
        rings->by_cpu->pdata[cpu] = open_ring(rings->size, cpu, error);
    return rings->by_cpu->pdata[cpu];
}

/*
 * Rings count against RLIMIT_MEMLOCK. Take at most half of that, to leave room for other JVMs.
 * Those may have taken more already, so halve the size until the rings can be mapped.
 */
bool js_rings_open(struct js_rings *rings, const GArray *cpus, js_error **error)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    size_t budget = geteuid() ? MIN(limit.rlim_cur / 2, MAX_TOTAL_SIZE) : MAX_TOTAL_SIZE;
    rings->by_cpu = g_ptr_array_new_with_free_func(free_ring);
    for (rings->size = MAX_TOTAL_SIZE / 2;
         rings->size > GRANTED_RING_SIZE && rings->size * cpus->len > budget;)
        rings->size /= 2;
    for (;; rings->size /= 2) {
        for (guint i = 0; i < cpus->len && !*error; i++)
            js_ring_for(rings, g_array_index(cpus, int, i), error);
        if (!*error || (*error)->code != JITSCOPE_ERROR_SYSTEM || rings->size == MIN_RING_SIZE)
            return !*error;
        js_error_clear(error);
        g_ptr_array_set_size(rings->by_cpu, 0);
    }
}

static void drain(struct js_rings *rings, struct js_ring *ring, js_record_visitor *visit,
                  void *context)
{
    const uint8_t *data = (const uint8_t *)ring->control + JS_PAGE_SIZE;
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    /* PERF_RECORD_LOST comes only with this processor's next record, and there may be none. */
    rings->has_overflowed |= head - ring->control->data_tail + sizeof rings->record > ring->size;
    for (uint64_t tail = ring->control->data_tail; tail < head;) {
        size_t offset = tail % ring->size;
        const struct perf_event_header *header = (const void *)(data + offset);
        if (offset + header->size > ring->size) {
            memcpy(rings->record + (ring->size - offset), data, offset + header->size - ring->size);
            header = memcpy(rings->record, header, ring->size - offset);
        }
        visit(ring, header, context);
        tail += header->size;
        __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    }
}

void js_rings_drain(struct js_rings *rings, js_record_visitor *visit, void *context)
{
    for (guint cpu = 0; cpu < rings->by_cpu->len; cpu++) {
        if (rings->by_cpu->pdata[cpu])
            drain(rings, rings->by_cpu->pdata[cpu], visit, context);
    }
}
