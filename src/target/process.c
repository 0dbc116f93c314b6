/* A live process as a target. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>

#include "base/arena.h"
#include "base/file.h"
#include "target/proc.h"
#include "target/target.h"
#include "target/tracer.h"

struct process {
    struct js_target target;
    /* A live thread through which to read, since the main thread may end before the others. */
    int live_tid;
    struct js_tracer *tracer;
};

static struct process *process_of(struct js_target *target)
{
    return (struct process *)target;
}

size_t js_process_read(struct js_target *target, uint64_t address, void *buffer, size_t size)
{
    struct iovec local = {buffer, size};
    struct iovec remote = {js_key(address), size};
    ssize_t done = process_vm_readv(process_of(target)->live_tid, &local, 1, &remote, 1, 0);
    return MAX(done, 0);
}

static bool read_page(struct js_target *target, uint64_t address, void *page, js_error **error)
{
    if (js_process_read(target, address, page, JS_PAGE_SIZE) == JS_PAGE_SIZE)
        return true;
    if (errno == ESRCH)
        return js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "process %d has ended", target->pid);
    return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "nothing readable is mapped there");
}

/* process_vm_readv() costs mostly per remote range, so adjacent spans are merged. */
static ssize_t read_batch(int live_tid, struct js_span *const *spans, size_t count)
{
    struct iovec local[IOV_MAX];
    struct iovec remote[IOV_MAX];
    size_t ranges = 0;
    for (size_t i = 0; i < count; i++) {
        local[i] = (struct iovec){(void *)spans[i]->bytes, spans[i]->size};
        if (i && spans[i - 1]->start + spans[i - 1]->size == spans[i]->start)
            remote[ranges - 1].iov_len += spans[i]->size;
        else
            remote[ranges++] = (struct iovec){js_key(spans[i]->start), spans[i]->size};
    }
    return process_vm_readv(live_tid, local, count, remote, ranges, 0);
}

void js_process_read_spans(int pid, struct js_span *const *spans, size_t count)
{
    for (size_t next = 0; next < count;) {
        size_t end = MIN(count, next + IOV_MAX);
        ssize_t left = read_batch(pid, spans + next, end - next);
        while (next < end && left >= (ssize_t)spans[next]->size)
            left -= (ssize_t)spans[next++]->size;
        if (next < end) /* the read failed in this span */
            spans[next++]->size = 0;
    }
}

static void read_spans(struct js_target *target, struct js_span *const *spans, size_t count)
{
    js_process_read_spans(process_of(target)->live_tid, spans, count);
}

static bool write_memory(struct js_target *target, uint64_t address, const void *bytes, size_t size,
                         js_error **error)
{
    struct iovec local = {(void *)bytes, size};
    struct iovec remote = {js_key(address), size};
    return process_vm_writev(process_of(target)->live_tid, &local, 1, &remote, 1, 0) ==
               (ssize_t)size ||
           js_fail_errno(error, "cannot write at 0x%" PRIx64, address);
}

static bool list_threads(struct js_target *target, GArray *tids, js_error **error)
{
    if (!process_of(target)->tracer)
        return js_proc_threads(target->pid, tids, error);
    js_tracer_threads(process_of(target)->tracer, tids);
    return true;
}

static bool is_paused(struct js_target *target, js_error **error)
{
    return process_of(target)->tracer ||
           js_fail(error, JITSCOPE_ERROR_USAGE, "the process is not paused");
}

static bool read_registers(struct js_target *target, int tid, struct js_registers *registers,
                           js_error **error)
{
    return is_paused(target, error) &&
           js_tracer_registers(process_of(target)->tracer, tid, registers, error);
}

static bool write_register(struct js_target *target, int tid, int number, uint64_t value,
                           js_error **error)
{
    return is_paused(target, error) &&
           js_tracer_write_register(process_of(target)->tracer, tid, number, value, error);
}

static void add_mapping(struct js_target *target, char *line)
{
    const char *path = strpbrk(line, "/[");
    if (!path || (path[0] == '[' && strcmp(path, "[vdso]") != 0))
        return;
    uint64_t start = strtoull(line, &line, 16);
    uint64_t end = strtoull(line + 1, &line, 16);
    uint64_t offset = strtoull(line + strlen(" rwxp "), nullptr, 16);
    js_target_add_mapping(target, start, end, offset, path);
}

static bool list_mappings(struct js_target *target, js_error **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", process_of(target)->live_tid);
    g_autofree char *maps = nullptr;
    if (!g_file_get_contents(path, &maps, nullptr, nullptr))
        return js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "process %d has ended", target->pid);
    char *rest = maps;
    for (char *line; (line = strsep(&rest, "\n"));)
        add_mapping(target, line);
    return true;
}

char *js_process_path(struct js_target *target, const char *path)
{
    return g_strdup_printf("/proc/%d/root%s", process_of(target)->live_tid, path);
}

/* Returns the errno of a read at address 0, which shows if the process is gone or off limits. */
static int probe_access(int live_tid)
{
    char byte;
    struct iovec local = {&byte, 1};
    struct iovec nowhere = {nullptr, 1};
    return process_vm_readv(live_tid, &local, 1, &nowhere, 1, 0) < 0 ? errno : 0;
}

bool js_process_has_ended(struct js_target *target)
{
    return probe_access(process_of(target)->live_tid) == ESRCH;
}

bool js_process_is_stopped(struct js_target *target)
{
    return js_proc_is_stopped(process_of(target)->live_tid);
}

/* /proc/PID/map_files reaches even a deleted file, but only root may use it. */
static int open_file(struct js_target *target, const struct js_mapping *mapping, js_error **error)
{
    g_autofree char *link =
        g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process_of(target)->live_tid,
                        mapping->start, mapping->end);
    g_autoptr(js_error) ignored = nullptr;
    int fd = js_open_regular(link, &ignored);
    g_autofree char *path = js_process_path(target, mapping->path);
    return fd >= 0 ? fd : js_open_regular(path, error);
}

static char *thread_name(struct js_target *target, int tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/comm", target->pid, tid);
    char *name = nullptr;
    gsize length = 0;
    if (g_file_get_contents(path, &name, &length, nullptr) && length)
        name[length - 1] = '\0';
    return name;
}

static void resume_process(struct js_target *target)
{
    g_clear_pointer(&process_of(target)->tracer, js_tracer_release);
}

static bool pause_process(struct js_target *target, const struct js_stop_rules *rules,
                          js_error **error)
{
    struct process *process = process_of(target);
    target->has_cheap_registers = !rules->spared;
    if (!process->tracer)
        process->tracer = js_tracer_create(target->pid, error);
    if (process->tracer && !js_tracer_stop_all(process->tracer, rules, error))
        resume_process(target);
    return process->tracer;
}

static bool stop_woken(struct js_target *target, int tid)
{
    return process_of(target)->tracer && js_tracer_stop_woken(process_of(target)->tracer, tid);
}

static void run_on(struct js_target *target, const GArray *runs, gint64 deadline)
{
    js_tracer_run_on(process_of(target)->tracer, runs, deadline);
}

static const struct js_target_ops process_ops = {
    .read_page = read_page,
    .threads = list_threads,
    .registers = read_registers,
    .list_mappings = list_mappings,
    .open_file = open_file,
    .destroy = resume_process,
    .read_spans = read_spans,
    .write = write_memory,
    .write_register = write_register,
    .thread_name = thread_name,
    .pause = pause_process,
    .stop_woken = stop_woken,
    .run_on = run_on,
    .resume = resume_process,
};

static int find_live_tid(int pid, js_error **error)
{
    if (!js_proc_is_dead(pid))
        return pid;
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    js_proc_threads(pid, tids, error);
    for (guint i = 0; i < tids->len; i++) {
        if (!js_proc_is_dead(g_array_index(tids, int, i)))
            return g_array_index(tids, int, i);
    }
    js_fail(error, JITSCOPE_ERROR_NOT_FOUND,
            "process %d has ended, and its parent has not collected it. Look for a core file", pid);
    return 0;
}

struct js_target *js_process_open(int id, js_error **error)
{
    int pid = js_proc_status_number(id, "Tgid"); /* ID may be one of its threads */
    if (pid <= 0) {
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND,
                "no such process: %d. Find the JVM's pid with `pgrep -a java`", id);
        return nullptr;
    }
    int live_tid = find_live_tid(pid, error);
    if (live_tid && probe_access(live_tid) == EPERM)
        js_proc_explain_refusal(pid, live_tid, error);
    if (*error)
        return nullptr;

    struct process *process = g_new0(struct process, 1);
    js_target_init(&process->target, &process_ops, g_strdup_printf("process %d", pid));
    process->target.arch = js_host_arch();
    process->target.pid = pid;
    process->target.is_live = true;
    process->target.has_cheap_registers = true;
    process->live_tid = live_tid;
    return &process->target;
}
