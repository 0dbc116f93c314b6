/*
 * PTRACE_SEIZE sends no signal, so nothing of ours is left pending if we die, and the kernel puts a
 * stopped process back in its stop. The ptrace calls come from a thread of their own: a tracee that
 * never stopped cannot be detached, but it is let go when its tracing thread ends.
 */
#include "target/tracer.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/arena.h"
#include "target/proc.h"

enum { STOP_TIMEOUT = 3 * G_USEC_PER_SEC, BUSY_WAIT = 200, NAP = 50 };

struct tracee {
    int tid;
    enum { RUNNING, STOPPED, GONE } state;
    int pending_signal;
    uint8_t general[JS_GENERAL_NOTE_SIZE];
    uint8_t *vector;
};

struct js_tracer {
    int pid;
    GPtrArray *tracees;
    GHashTable *by_tid;
    GArray *spared; /* of tids */
    js_error *error;
    GThread *thread;
    /* The tracing thread takes jobs, or the tracer itself when it is to let go. */
    GAsyncQueue *requests, *answers;
};

struct job {
    void (*run)(struct js_tracer *tracer, void *data);
    void *data;
};

struct register_write {
    struct tracee *tracee;
    int number;
    uint64_t value;
    int failure; /* an errno */
};

static void free_tracee(gpointer tracee)
{
    g_free(((struct tracee *)tracee)->vector);
    g_free(tracee);
}

static void seize(struct js_tracer *tracer, int tid)
{
    struct tracee *tracee = g_new0(struct tracee, 1);
    tracee->tid = tid;
    g_ptr_array_add(tracer->tracees, tracee);
    g_hash_table_insert(tracer->by_tid, js_key(tid), tracee);
    if (ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) == 0) {
        ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
        return;
    }
    tracee->state = GONE;
    if (errno != ESRCH && !js_proc_is_dead(tid))
        js_proc_explain_refusal(tracer->pid, tid, &tracer->error);
}

static bool fetch(int tid, int note, void *buffer, size_t size)
{
    struct iovec vector = {buffer, size};
    return ptrace(PTRACE_GETREGSET, tid, js_key(note), &vector) == 0 && vector.iov_len == size;
}

static void take_registers(struct tracee *tracee)
{
    tracee->state =
        fetch(tracee->tid, NT_PRSTATUS, tracee->general, sizeof tracee->general) ? STOPPED : GONE;
    if (tracee->state == GONE || js_general_note_is_in_syscall(tracee->general))
        return;
    tracee->vector = g_malloc(JS_VECTOR_NOTE_SIZE);
    if (!fetch(tracee->tid, NT_PRFPREG, tracee->vector, JS_VECTOR_NOTE_SIZE))
        g_clear_pointer(&tracee->vector, g_free);
}

/* WNOWAIT leaves an intercepted signal with the kernel, which delivers it even if we are killed. */
static void poll_tracee(const struct js_tracer *tracer, struct tracee *tracee)
{
    siginfo_t status = {};
    if (waitid(P_PID, tracee->tid, &status, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) < 0) {
        tracee->state = GONE;
    } else if (status.si_pid && status.si_code == CLD_TRAPPED) {
        bool is_event_stop = status.si_status >> 8;
        tracee->pending_signal = is_event_stop ? 0 : status.si_status;
        take_registers(tracee);
    } else if (status.si_pid) {
        tracee->state = GONE;
        if (tracee->tid != tracer->pid) /* the process's own status is its parent's */
            waitid(P_PID, tracee->tid, &status, WEXITED | WNOHANG | __WALL);
    }
}

static void await_stops(const struct js_tracer *tracer, guint first)
{
    gint64 start = g_get_monotonic_time();
    for (guint i = first; i < tracer->tracees->len; i++) {
        struct tracee *tracee = tracer->tracees->pdata[i];
        while (tracee->state == RUNNING) {
            poll_tracee(tracer, tracee);
            gint64 waited = g_get_monotonic_time() - start;
            if (tracee->state != RUNNING || waited > STOP_TIMEOUT)
                break;
            if (waited < BUSY_WAIT)
                g_thread_yield();
            else
                g_usleep(NAP);
        }
    }
}

/* Returns whether any of them was new. */
static bool stop_threads(struct js_tracer *tracer, const GArray *tids, GHashTable *spared)
{
    guint known = tracer->tracees->len;
    g_array_set_size(tracer->spared, 0);
    for (guint i = 0; i < tids->len && !tracer->error; i++) {
        int tid = g_array_index(tids, int, i);
        if (spared && g_hash_table_contains(spared, js_key(tid)))
            g_array_append_val(tracer->spared, tid);
        else if (!g_hash_table_contains(tracer->by_tid, js_key(tid)))
            seize(tracer, tid);
    }
    await_stops(tracer, known);
    return tracer->tracees->len > known;
}

static void stop_chosen(struct js_tracer *tracer, void *tids)
{
    stop_threads(tracer, tids, nullptr);
}

static bool knows_every_thread(const struct js_tracer *tracer)
{
    guint count = tracer->spared->len;
    for (guint i = 0; i < tracer->tracees->len; i++)
        count += ((const struct tracee *)tracer->tracees->pdata[i])->state == STOPPED;
    return count == js_proc_thread_count(tracer->pid);
}

/* A thread may start another before it stops, so list them until none is new. */
static void stop_all(struct js_tracer *tracer, void *spared)
{
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    while (js_proc_threads(tracer->pid, g_array_set_size(tids, 0), &tracer->error) &&
           stop_threads(tracer, tids, spared) && !tracer->error && !knows_every_thread(tracer))
        continue;
}

/* Decodes a note in which each word holds its own offset. */
static size_t offset_in_note(int number)
{
    uint64_t offsets[JS_GENERAL_NOTE_SIZE / JS_WORD];
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
        offsets[i] = i * JS_WORD;
    struct js_registers decoded;
    js_registers_from_general_note(&decoded, offsets);
    return decoded.value[number];
}

static void write_register(struct js_tracer *, void *data)
{
    struct register_write *request = data;
    struct tracee *tracee = request->tracee;
    size_t offset = offset_in_note(request->number);
    if (ptrace(PTRACE_POKEUSER, tracee->tid, js_key(offset), js_key(request->value)) == 0)
        memcpy(tracee->general + offset, &request->value, sizeof request->value);
    else
        request->failure = errno;
}

static gpointer hold(gpointer data)
{
    struct js_tracer *tracer = data;
    for (struct job *job; (job = g_async_queue_pop(tracer->requests)) != data;) {
        job->run(tracer, job->data);
        g_async_queue_push(tracer->answers, job);
    }
    for (guint i = 0; i < tracer->tracees->len; i++) {
        const struct tracee *tracee = tracer->tracees->pdata[i];
        if (tracee->state == STOPPED)
            ptrace(PTRACE_DETACH, tracee->tid, nullptr, js_key(tracee->pending_signal));
    }
    return nullptr;
}

static bool ask(struct js_tracer *tracer, struct job job, js_error **error)
{
    g_async_queue_push(tracer->requests, &job);
    g_async_queue_pop(tracer->answers);
    if (tracer->error)
        *error = g_steal_pointer(&tracer->error);
    return !*error;
}

struct js_tracer *js_tracer_create(int pid, js_error **error)
{
    struct js_tracer *tracer = g_new0(struct js_tracer, 1);
    tracer->pid = pid;
    tracer->tracees = g_ptr_array_new_with_free_func(free_tracee);
    tracer->by_tid = g_hash_table_new(nullptr, nullptr);
    tracer->spared = g_array_new(false, false, sizeof(int));
    tracer->answers = g_async_queue_new();
    tracer->requests = g_async_queue_new();
    g_autoptr(GError) failure = nullptr;
    tracer->thread = g_thread_try_new("jitscope-tracer", hold, tracer, &failure);
    if (tracer->thread)
        return tracer;
    js_fail(error, JITSCOPE_ERROR_SYSTEM, "%s", failure->message);
    js_tracer_release(tracer);
    return nullptr;
}

bool js_tracer_stop(struct js_tracer *tracer, const GArray *tids, js_error **error)
{
    return ask(tracer, (struct job){stop_chosen, (void *)tids}, error);
}

bool js_tracer_stop_all(struct js_tracer *tracer, GHashTable *spared, js_error **error)
{
    return ask(tracer, (struct job){stop_all, spared}, error);
}

void js_tracer_release(struct js_tracer *tracer)
{
    if (tracer->thread) {
        g_async_queue_push(tracer->requests, tracer);
        g_thread_join(tracer->thread);
    }
    g_async_queue_unref(tracer->answers);
    g_async_queue_unref(tracer->requests);
    g_hash_table_unref(tracer->by_tid);
    g_ptr_array_unref(tracer->tracees);
    g_array_unref(tracer->spared);
    g_free(tracer);
}

void js_tracer_threads(const struct js_tracer *tracer, GArray *tids)
{
    g_array_append_vals(tids, tracer->spared->data, tracer->spared->len);
    for (guint i = 0; i < tracer->tracees->len; i++) {
        const struct tracee *tracee = tracer->tracees->pdata[i];
        if (tracee->state != GONE)
            g_array_append_val(tids, tracee->tid);
    }
}

bool js_tracer_registers(const struct js_tracer *tracer, int tid, struct js_registers *registers,
                         js_error **error)
{
    const struct tracee *tracee = g_hash_table_lookup(tracer->by_tid, js_key(tid));
    if (!tracee || tracee->state == GONE)
        return js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "thread %d has ended", tid);
    if (tracee->state == RUNNING)
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                       "thread %d did not stop: it is in an uninterruptible wait", tid);
    js_registers_from_general_note(registers, tracee->general);
    if (tracee->vector)
        js_registers_from_vector_note(registers, tracee->vector);
    return true;
}

bool js_tracer_write_register(struct js_tracer *tracer, int tid, int number, uint64_t value,
                              js_error **error)
{
    struct js_registers registers;
    if (!js_tracer_registers(tracer, tid, &registers, error))
        return false;
    struct register_write request = {g_hash_table_lookup(tracer->by_tid, js_key(tid)), number,
                                     value, 0};
    ask(tracer, (struct job){write_register, &request}, error);
    errno = request.failure;
    return !errno || js_fail_errno(error, "cannot change a register of thread %d", tid);
}
