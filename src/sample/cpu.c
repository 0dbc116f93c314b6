/*
 * Samples by perf_event_open. Events are inherited, so new threads are covered from their first
 * instruction. That takes an event for each thread and processor, and a buffer for each processor.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sample/source.h"
#include "target/proc.h"

enum {
    STACK_COPY = 63 * 1024, /* a whole record has less than 64 KB */
    SMALLEST_RING = 256 << 10,
    LARGEST_RING = 16 << 20,
    ALL_RINGS = 32 << 20,
    MAX_REMEMBERED_THREADS = 1 << 16,
};

struct ring {
    int cpu, fd;
    struct perf_event_mmap_page *control;
    size_t size;
};

struct cpu_source {
    struct js_source source;
    int pid;
    struct perf_event_attr attributes;
    GArray *rings, *fds;
    gint64 drained_at;
    /* A thread that started while we attached has both its own events and inherited ones. */
    GHashTable *attached;        /* the tids that have their own */
    GHashTable *thread_of_event; /* by id */
    GHashTable *ancestors;       /* by tid: the attached thread whose events count for it */
    _Alignas(uint64_t) uint8_t record[1 << 16]; /* for one that wraps around its ring */
};

static int open_event(struct perf_event_attr *attributes, int tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool explain_failure(js_error **error)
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

/* The ring belongs to an idle event of our own, which outlives every thread of the JVM. */
static bool map_ring(struct ring *ring)
{
    struct perf_event_attr idle = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof idle,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1,
                                   .watermark = 1,
                                   .wakeup_watermark = ring->size / 4};
    ring->fd = open_event(&idle, 0, ring->cpu);
    ring->control = ring->fd < 0 ? MAP_FAILED
                                 : mmap(nullptr, JS_PAGE_SIZE + ring->size, PROT_READ | PROT_WRITE,
                                        MAP_SHARED, ring->fd, 0);
    return ring->control != MAP_FAILED;
}

static void close_rings(GArray *rings)
{
    for (guint i = 0; i < rings->len; i++) {
        const struct ring *ring = &g_array_index(rings, struct ring, i);
        munmap(ring->control, JS_PAGE_SIZE + ring->size);
        close(ring->fd);
    }
    g_array_set_size(rings, 0);
}

/* A user may lock only so much memory, so this tries smaller and smaller rings. */
static bool open_rings(struct cpu_source *source, js_error **error)
{
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    size_t size = LARGEST_RING;
    while (size > 2 * (size_t)SMALLEST_RING && size * cpus > ALL_RINGS)
        size /= 2;
    for (int cpu = 0; cpu < cpus; cpu++) {
        struct ring ring = {.cpu = cpu, .size = size};
        if (map_ring(&ring)) {
            g_array_append_val(source->rings, ring);
        } else if (ring.fd >= 0) {
            close(ring.fd);
            close_rings(source->rings);
            size /= 2;
            if (size < SMALLEST_RING)
                return js_fail(error, JITSCOPE_ERROR_PERMISSION,
                               "cannot lock memory for perf events. Raise "
                               "kernel.perf_event_mlock_kb or `ulimit -l`, or use --wall");
            cpu = -1;
        } else if (errno != ENODEV) { /* that processor is offline */
            return explain_failure(error);
        }
    }
    return true;
}

static bool attach_thread(struct cpu_source *source, int tid, js_error **error)
{
    for (guint i = 0; i < source->rings->len; i++) {
        const struct ring *ring = &g_array_index(source->rings, struct ring, i);
        int fd = open_event(&source->attributes, tid, ring->cpu);
        if (fd < 0 && errno == EACCES && !source->attributes.exclude_kernel) {
            source->attributes.exclude_kernel = source->attributes.exclude_callchain_kernel = 1;
            fd = open_event(&source->attributes, tid, ring->cpu);
        }
        if (fd < 0)
            return errno == ESRCH || explain_failure(error);
        g_array_append_val(source->fds, fd);
        uint64_t id;
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0 ||
            ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0)
            return js_fail_errno(error, "cannot set up the perf event of thread %d", tid);
        g_hash_table_insert(source->thread_of_event, js_key(id), js_key(tid));
    }
    return true;
}

/* A thread may start another before it has its events, so list them until none is new. */
static bool attach_threads(struct cpu_source *source, js_error **error)
{
    constexpr int MAX_ROUNDS = 10;
    for (guint known = G_MAXUINT, round = 0;
         known != g_hash_table_size(source->attached) && round < MAX_ROUNDS && !*error; round++) {
        known = g_hash_table_size(source->attached);
        g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
        js_proc_threads(source->pid, tids, error);
        for (guint i = 0; i < tids->len && !*error; i++) {
            if (g_hash_table_add(source->attached, js_key(g_array_index(tids, int, i))))
                attach_thread(source, g_array_index(tids, int, i), error);
        }
    }
    return !*error;
}

static bool is_duplicate(struct cpu_source *source, int tid, uint64_t event)
{
    gpointer owner = g_hash_table_lookup(source->thread_of_event, js_key(event));
    if (g_hash_table_contains(source->attached, js_key(tid)))
        return owner != js_key(tid);
    if (g_hash_table_size(source->ancestors) > MAX_REMEMBERED_THREADS)
        g_hash_table_remove_all(source->ancestors);
    if (!g_hash_table_contains(source->ancestors, js_key(tid)))
        g_hash_table_insert(source->ancestors, js_key(tid), owner);
    return g_hash_table_lookup(source->ancestors, js_key(tid)) != owner;
}

static void take_sample(struct cpu_source *source, const uint64_t *field, struct js_batch *batch)
{
    struct js_sample sample = {.tid = (int)(*field >> 32)};
    if ((int)*field != source->pid || is_duplicate(source, sample.tid, field[1]))
        return;
    size_t depth = field[2];
    const uint64_t *chain = field + 3;
    field = chain + depth;
    for (; depth && *chain >= PERF_CONTEXT_MAX; depth--)
        chain++;
    sample.kernel_pcs = js_arena_copy(&batch->memory, chain, depth * sizeof *chain);
    sample.kernel_depth = depth;
    if (*field++ != PERF_SAMPLE_REGS_ABI_NONE)
        field = js_registers_from_perf(sample.registers, field);
    size_t room = *field++;
    size_t size = room ? field[room / sizeof *field] : 0;
    /* The kernel copies on past the end of a stack, for as long as memory is mapped. */
    uint64_t end = GPOINTER_TO_SIZE(g_hash_table_lookup(batch->stack_ends, js_key(sample.tid)));
    if (end > sample.registers[JS_SP])
        size = MIN(size, end - sample.registers[JS_SP]);
    sample.is_cut = size && size == room;
    sample.stack =
        (struct js_span){sample.registers[JS_SP], size, js_arena_copy(&batch->memory, field, size)};
    g_array_append_val(batch->samples, sample);
}

static void drain(struct cpu_source *source, const struct ring *ring, struct js_batch *batch)
{
    const uint8_t *data = (const uint8_t *)ring->control + JS_PAGE_SIZE;
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = ring->control->data_tail; tail < head;) {
        size_t offset = tail % ring->size;
        const struct perf_event_header *header = (const void *)(data + offset);
        if (offset + header->size > ring->size) {
            memcpy(source->record + (ring->size - offset), data,
                   offset + header->size - ring->size);
            header = memcpy(source->record, header, ring->size - offset);
        }
        const uint64_t *fields = (const uint64_t *)(header + 1);
        if (header->type == PERF_RECORD_SAMPLE)
            take_sample(source, fields, batch);
        else if (header->type == PERF_RECORD_LOST)
            batch->lost += fields[1];
        tail += header->size;
    }
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

static void drain_all(struct cpu_source *source, struct js_batch *batch)
{
    source->drained_at = g_get_monotonic_time();
    for (guint i = 0; i < source->rings->len; i++)
        drain(source, &g_array_index(source->rings, struct ring, i), batch);
}

static bool take(struct js_source *base, struct js_batch *batch, gint64 deadline, js_error **)
{
    struct cpu_source *source = (struct cpu_source *)base;
    const struct ring *rings = (const struct ring *)source->rings->data;
    g_autofree struct pollfd *waits = g_new(struct pollfd, source->rings->len);
    for (guint i = 0; i < source->rings->len; i++)
        waits[i] = (struct pollfd){rings[i].fd, POLLIN, 0};
    batch->since = source->drained_at;
    for (int ready = 1; ready > 0 && batch->memory.total < JS_FULL_BATCH;) {
        gint64 left = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
        ready = left > 0 ? poll(waits, source->rings->len, (int)left) : 0;
        drain_all(source, batch);
    }
    return true;
}

static void restart(struct js_source *source, struct js_batch *batch)
{
    guint before = batch->samples->len;
    drain_all((struct cpu_source *)source, batch);
    batch->lost += batch->samples->len - before;
    g_array_set_size(batch->samples, before);
}

static void destroy(struct js_source *base)
{
    struct cpu_source *source = (struct cpu_source *)base;
    for (guint i = 0; i < source->fds->len; i++)
        close(g_array_index(source->fds, int, i));
    close_rings(source->rings);
    g_array_unref(source->fds);
    g_array_unref(source->rings);
    g_hash_table_unref(source->attached);
    g_hash_table_unref(source->thread_of_event);
    g_hash_table_unref(source->ancestors);
    g_free(source);
}

struct js_source *js_cpu_source_open(struct js_target *target, int64_t period, js_error **error)
{
    struct cpu_source *source = g_new0(struct cpu_source, 1);
    source->source = (struct js_source){take, restart, destroy};
    source->drained_at = g_get_monotonic_time();
    source->pid = target->pid;
    source->attributes = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof source->attributes,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN |
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .inherit = 1,
        .exclude_callchain_user = 1,
        .sample_regs_user = js_perf_register_mask(),
        .sample_stack_user = STACK_COPY,
    };
    source->rings = g_array_new(false, false, sizeof(struct ring));
    source->fds = g_array_new(false, false, sizeof(int));
    source->attached = g_hash_table_new(nullptr, nullptr);
    source->thread_of_event = g_hash_table_new(nullptr, nullptr);
    source->ancestors = g_hash_table_new(nullptr, nullptr);
    if (open_rings(source, error) && attach_threads(source, error))
        return &source->source;
    destroy(&source->source);
    return nullptr;
}
