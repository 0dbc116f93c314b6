/*
 * Threads are attached with PTRACE_SEIZE, which sends no signal. So no SIGSTOP is left pending if
 * jitscope dies, and a process that was already stopped goes back to its group-stop. All ptrace
 * calls come from a dedicated thread, because a tracee that never stops cannot be detached, but the
 * kernel releases it when its tracing thread exits.
 */
#include "target/tracer.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/arena.h"
#include "target/proc.h"
#include "target/schedstat.h"
#include "target/syscall.h"

/* The times are in microseconds. */
enum {
    STOP_TIMEOUT = 3 * G_USEC_PER_SEC,
    SPIN_TIME = 200,
    POLL_INTERVAL = 50,
    RUN_TIME = 500,
    MAX_REFUSALS = 3
};

struct tracee {
    int tid;
    /* A thread that is LEFT_IN_SYSCALL is not seized, since a stop would disturb its call. */
    enum { UNSEIZED, LEFT_IN_SYSCALL, RUNNING, STOPPED, GONE } state;
    int pending_signal;
    bool is_in_group_stop;
    /* The pc and sp of the call that the thread was left in, or that its own code will retry. */
    uint64_t call_pc, call_sp;
    uint64_t schedstat; /* the stamp when the thread was left in its call, or was let run on */
    uint8_t general[JS_MAX_GENERAL_NOTE];
    uint8_t *vector;
};

struct js_tracer {
    int pid;
    GPtrArray *tracees;
    GHashTable *by_tid;
    GArray *spared; /* of tids */
    bool any_left_in_syscall, is_visiting;
    js_error *error;
    GThread *thread;
    pthread_t creator;
    sigset_t deferred; /* the signals that defer_suspension() blocked in CREATOR */
    /* Each request is a job, or the tracer itself, which tells the tracing thread to exit. */
    GAsyncQueue *requests, *replies;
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

/* Marks TRACEE as LEFT_IN_SYSCALL if a stop would disturb its current system call. */
static void inspect_syscall(struct js_tracer *tracer, struct tracee *tracee,
                            const struct js_stop_rules *rules)
{
    int tid = tracee->tid;
    struct js_syscall call, again;
    if (!js_read_syscall(tid, &call) ||
        !(js_syscall_is_disturbed_by_stop(tid, &call) ||
          (tracer->is_visiting && js_proc_is_uninterruptible(tid))) ||
        js_proc_is_stopped(tid))
        return;
    bool is_repeated = rules->retries_call && rules->retries_call(rules->context, call.pc, call.sp);
    if (!is_repeated) {
        /* The stamp is proof only if the thread is still in the call after the stamp is read. */
        js_read_schedstats(tracer->pid, &tid, &tracee->schedstat, 1);
        if (!tracee->schedstat || !js_read_syscall(tid, &again) || again.sp != call.sp ||
            again.pc != call.pc)
            return;
        tracee->state = LEFT_IN_SYSCALL;
        tracer->any_left_in_syscall = true;
    }
    tracee->call_pc = call.pc;
    tracee->call_sp = call.sp;
}

static void add_tracee(struct js_tracer *tracer, int tid, const struct js_stop_rules *rules)
{
    struct tracee *tracee = g_new0(struct tracee, 1);
    tracee->tid = tid;
    g_ptr_array_add(tracer->tracees, tracee);
    g_hash_table_insert(tracer->by_tid, js_key(tid), tracee);
    if (!rules->waiting || !g_hash_table_contains(rules->waiting, js_key(tid)))
        inspect_syscall(tracer, tracee, rules);
}

static void seize(struct js_tracer *tracer, struct tracee *tracee)
{
    int tid = tracee->tid;
    if (tracee->state == LEFT_IN_SYSCALL)
        tracee->call_pc = tracee->call_sp = 0;
    tracee->state = RUNNING;
    gint64 deadline = g_get_monotonic_time() + STOP_TIMEOUT;
    /* Another jitscope may be about to detach, so retry. A visit skips the thread instead. */
    for (int refusals = 0; ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) < 0;) {
        bool has_ended = errno == ESRCH || js_proc_is_dead(tid);
        bool is_traced_by_jitscope = !has_ended && js_proc_is_held_by_jitscope(tid);
        refusals = is_traced_by_jitscope ? 0 : refusals + 1;
        if (has_ended || (is_traced_by_jitscope && tracer->is_visiting)) {
            tracee->state = GONE;
            return;
        }
        if (refusals > MAX_REFUSALS || g_get_monotonic_time() > deadline) {
            tracee->state = GONE;
            js_proc_explain_refusal(tracer->pid, tid, &tracer->error);
            return;
        }
        g_usleep(POLL_INTERVAL);
    }
    ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
}

static bool get_regset(int tid, int note, void *buffer, size_t size)
{
    struct iovec vector = {buffer, size};
    return ptrace(PTRACE_GETREGSET, tid, js_key(note), &vector) == 0 && vector.iov_len == size;
}

static void read_registers(struct tracee *tracee)
{
    g_clear_pointer(&tracee->vector, g_free);
    tracee->state =
        get_regset(tracee->tid, NT_PRSTATUS, tracee->general, js_host_arch()->general_note_size)
            ? STOPPED
            : GONE;
    if (tracee->state == GONE || js_host_arch()->syscall_in_note(tracee->general) >= 0)
        return;
    tracee->vector = g_malloc(js_host_arch()->vector_note_size);
    if (!get_regset(tracee->tid, NT_PRFPREG, tracee->vector, js_host_arch()->vector_note_size))
        g_clear_pointer(&tracee->vector, g_free);
}

static bool set_register(struct tracee *tracee, int number, uint64_t value)
{
    uint8_t changed[sizeof tracee->general];
    memcpy(changed, tracee->general, sizeof changed);
    memcpy(changed + js_offset_in_note(number), &value, sizeof value);
    struct iovec vector = {changed, js_host_arch()->general_note_size};
    if (ptrace(PTRACE_SETREGSET, tracee->tid, js_key(NT_PRSTATUS), &vector) < 0)
        return false;
    memcpy(tracee->general, changed, sizeof changed);
    return true;
}

/* Restarting is safe, since the call has no timeout or has only just begun. */
static void restart_syscall(struct tracee *tracee)
{
    struct js_registers now;
    js_host_arch()->read_general_note(&now, tracee->general);
    bool is_repeated = now.value[JS_PC] == tracee->call_pc && now.value[JS_SP] == tracee->call_sp;
    uint64_t before = now.value[js_host_arch()->syscall_result];
    uint64_t result =
        js_restarting_result(js_host_arch()->syscall_in_note(tracee->general), before);
    if (result != before && !is_repeated)
        set_register(tracee, js_host_arch()->syscall_result, result);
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
        tracee->is_in_group_stop = is_event_stop && (status.si_status & 0xFF) != SIGTRAP;
        read_registers(tracee);
        if (tracee->state == STOPPED && is_event_stop && !tracee->is_in_group_stop)
            restart_syscall(tracee);
    } else if (status.si_pid) {
        tracee->state = GONE;
        if (tracee->tid != tracer->pid) /* the process's exit status is for its parent to collect */
            waitid(P_PID, tracee->tid, &status, WEXITED | WNOHANG | __WALL);
    }
}

static void await_stops(const struct js_tracer *tracer)
{
    gint64 start = g_get_monotonic_time();
    for (guint i = 0; i < tracer->tracees->len; i++) {
        struct tracee *tracee = tracer->tracees->pdata[i];
        while (tracee->state == RUNNING) {
            poll_tracee(tracer, tracee);
            gint64 waited = g_get_monotonic_time() - start;
            if (tracee->state != RUNNING || waited > STOP_TIMEOUT)
                break;
            if (waited < SPIN_TIME)
                g_thread_yield();
            else
                g_usleep(POLL_INTERVAL);
        }
    }
}

/* Stops TIDS as RULES allow. Returns whether any thread was new to the tracer. */
static bool stop_threads(struct js_tracer *tracer, const GArray *tids,
                         const struct js_stop_rules *rules)
{
    guint known = tracer->tracees->len;
    g_array_set_size(tracer->spared, 0);
    for (guint i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);
        if (rules->spared && g_hash_table_contains(rules->spared, js_key(tid)))
            g_array_append_val(tracer->spared, tid);
        else if (!g_hash_table_contains(tracer->by_tid, js_key(tid)))
            add_tracee(tracer, tid, rules);
    }
    for (guint i = 0; i < tracer->tracees->len && !tracer->error; i++) {
        struct tracee *tracee = tracer->tracees->pdata[i];
        if (tracee->state == UNSEIZED)
            seize(tracer, tracee);
    }
    await_stops(tracer);
    return tracer->tracees->len > known;
}

struct visit {
    const GArray *tids;
    js_thread_visitor *visitor;
    void *context;
};

static void add_if_woken(const struct js_tracer *tracer, struct tracee *tracee, GPtrArray *woken)
{
    uint64_t now;
    if (!tracee || tracee->state != LEFT_IN_SYSCALL)
        return;
    js_read_schedstats(tracer->pid, &tracee->tid, &now, 1);
    if (now != tracee->schedstat)
        g_ptr_array_add(woken, tracee);
}

/* Visits TRACEE if it is ready. Returns false if it must be tried again. */
static bool try_visit(struct js_tracer *tracer, struct tracee *tracee, const struct visit *visit)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) woken = g_ptr_array_new();
    struct js_registers registers = {};
    if (tracee->state == RUNNING)
        poll_tracee(tracer, tracee);
    if (!js_tracer_registers(tracer, tracee->tid, &registers, &error))
        return tracee->state == GONE;
    visit->visitor(tracee->tid, &registers, visit->context);
    add_if_woken(tracer, tracee, woken);
    if (woken->len) {
        seize(tracer, tracee);
        return false;
    }
    if (tracee->state == STOPPED)
        ptrace(PTRACE_DETACH, tracee->tid, nullptr, js_key(tracee->pending_signal));
    tracee->state = GONE;
    return true;
}

static void visit_each(struct js_tracer *tracer, void *data)
{
    constexpr guint MAX_PENDING = 64;
    constexpr gint64 VISIT_TIMEOUT = 500 * G_TIME_SPAN_MILLISECOND;
    const struct visit *visit = data;
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    tracer->is_visiting = true;
    gint64 progressed_at = 0;
    for (guint next = 0; !tracer->error && (next < visit->tids->len || pending->len);) {
        gint64 waited = g_get_monotonic_time() - progressed_at;
        if (next < visit->tids->len && pending->len < MAX_PENDING) {
            add_tracee(tracer, g_array_index(visit->tids, int, next++), &(struct js_stop_rules){});
            struct tracee *tracee = tracer->tracees->pdata[tracer->tracees->len - 1];
            if (tracee->state == UNSEIZED)
                seize(tracer, tracee);
            g_ptr_array_add(pending, tracee);
            progressed_at = g_get_monotonic_time();
        } else if (waited > VISIT_TIMEOUT) {
            return;
        } else {
            g_usleep(waited < G_TIME_SPAN_MILLISECOND ? 1 : 4 * POLL_INTERVAL);
        }
        for (guint i = pending->len; i-- > 0;) {
            if (try_visit(tracer, pending->pdata[i], visit))
                g_ptr_array_remove_index_fast(pending, i);
        }
    }
}

static bool knows_every_thread(const struct js_tracer *tracer)
{
    guint count = tracer->spared->len;
    for (guint i = 0; i < tracer->tracees->len; i++) {
        const struct tracee *tracee = tracer->tracees->pdata[i];
        count += tracee->state == STOPPED || tracee->state == LEFT_IN_SYSCALL;
    }
    return count == js_proc_thread_count(tracer->pid);
}

/* A thread may start another before it stops, so list them until none is new. */
static void stop_all(struct js_tracer *tracer, void *rules)
{
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    while (js_proc_threads(tracer->pid, g_array_set_size(tids, 0), &tracer->error) &&
           stop_threads(tracer, tids, rules) && !tracer->error && !knows_every_thread(tracer))
        continue;
}

static void stop_woken(struct js_tracer *tracer, void *woken)
{
    for (guint i = 0; i < ((GPtrArray *)woken)->len; i++)
        seize(tracer, ((GPtrArray *)woken)->pdata[i]);
    await_stops(tracer);
}

struct run_request {
    const GArray *runs;
    gint64 deadline;
};

/* Returns whether any breakpoint was set. */
static bool set_breakpoints(const struct js_run *run, GArray *descriptors)
{
    guint before = descriptors->len;
    g_autoptr(js_error) error = nullptr;
    for (size_t i = 0; i < JS_DEBUG_REGISTERS && run->pcs[i] && !error; i++) {
        int fd = js_hardware_breakpoint_open(
            run->tid, (struct js_trap){run->pcs[i], JS_TRAP_EXECUTE}, &error);
        if (fd >= 0)
            g_array_append_val(descriptors, fd);
    }
    return descriptors->len > before;
}

static void discard_breakpoint_signal(struct tracee *tracee)
{
    siginfo_t signal;
    if (tracee->state == STOPPED && tracee->pending_signal == JS_BREAKPOINT_SIGNAL &&
        ptrace(PTRACE_GETSIGINFO, tracee->tid, nullptr, &signal) == 0 &&
        js_hardware_breakpoint_of_signal(&signal) >= 0)
        tracee->pending_signal = 0;
}

/* Sleeps instead of spinning, since the thread may need this CPU. */
static void await_breakpoint(const struct js_tracer *tracer, struct tracee *tracee, gint64 deadline)
{
    for (poll_tracee(tracer, tracee); tracee->state == RUNNING && g_get_monotonic_time() < deadline;
         poll_tracee(tracer, tracee))
        g_usleep(1);
}

/* On a busy machine, a thread may wait long for a CPU. Returns whether it had to. */
static bool await_cpu(const struct js_tracer *tracer, const struct tracee *tracee, gint64 deadline)
{
    for (bool has_waited = false;; has_waited = true) {
        uint64_t now;
        js_read_schedstats(tracer->pid, &tracee->tid, &now, 1);
        if (!now || now != tracee->schedstat || g_get_monotonic_time() > deadline)
            return has_waited;
        g_usleep(POLL_INTERVAL);
    }
}

static void run_on(struct js_tracer *tracer, void *data)
{
    const struct run_request *request = data;
    g_autoptr(GArray) descriptors = g_array_new(false, false, sizeof(int));
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    bool has_breakpoints = false;
    for (guint i = 0; i < request->runs->len; i++) {
        const struct js_run *run = &g_array_index(request->runs, struct js_run, i);
        struct tracee *tracee = g_hash_table_lookup(tracer->by_tid, js_key(run->tid));
        if (!tracee || tracee->state != STOPPED || tracee->is_in_group_stop)
            continue;
        has_breakpoints |= set_breakpoints(run, descriptors);
        js_read_schedstats(tracer->pid, &run->tid, &tracee->schedstat, 1);
        if (ptrace(PTRACE_CONT, run->tid, nullptr, js_key(tracee->pending_signal)) == 0) {
            tracee->state = RUNNING;
            g_ptr_array_add(running, tracee);
        }
    }
    gint64 time_to_run = has_breakpoints ? RUN_TIME : 1;
    gint64 end = g_get_monotonic_time() + time_to_run;
    for (guint i = 0; i < running->len; i++) {
        struct tracee *tracee = running->pdata[i];
        await_breakpoint(tracer, tracee, end);
        if (tracee->state == RUNNING && await_cpu(tracer, tracee, request->deadline))
            await_breakpoint(tracer, tracee, g_get_monotonic_time() + time_to_run);
        if (tracee->state == RUNNING)
            ptrace(PTRACE_INTERRUPT, tracee->tid, nullptr, nullptr);
    }
    await_stops(tracer);
    for (guint i = 0; i < running->len; i++)
        discard_breakpoint_signal(running->pdata[i]);
    for (guint i = 0; i < descriptors->len; i++)
        close(g_array_index(descriptors, int, i));
}

static void write_register(struct js_tracer *, void *data)
{
    struct register_write *request = data;
    if (!set_register(request->tracee, request->number, request->value))
        request->failure = errno;
}

static gpointer tracing_thread_main(gpointer data)
{
    struct js_tracer *tracer = data;
    for (struct job *job; (job = g_async_queue_pop(tracer->requests)) != data;) {
        job->run(tracer, job->data);
        g_async_queue_push(tracer->replies, job);
    }
    for (guint i = 0; i < tracer->tracees->len; i++) {
        const struct tracee *tracee = tracer->tracees->pdata[i];
        if (tracee->state == STOPPED)
            ptrace(PTRACE_DETACH, tracee->tid, nullptr, js_key(tracee->pending_signal));
    }
    return nullptr;
}

static bool run_job(struct js_tracer *tracer, struct job job, js_error **error)
{
    g_async_queue_push(tracer->requests, &job);
    g_async_queue_pop(tracer->replies);
    if (tracer->error)
        *error = g_steal_pointer(&tracer->error);
    return !*error;
}

/* If Ctrl-Z suspended jitscope now, the target's threads would stay stopped as well. */
static void defer_suspension(struct js_tracer *tracer)
{
    static const int signals[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t before;
    tracer->creator = pthread_self();
    pthread_sigmask(SIG_BLOCK, nullptr, &before);
    sigemptyset(&tracer->deferred);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        if (!sigismember(&before, signals[i]))
            sigaddset(&tracer->deferred, signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &tracer->deferred, nullptr);
}

struct js_tracer *js_tracer_create(int pid, js_error **error)
{
    struct js_tracer *tracer = g_new0(struct js_tracer, 1);
    defer_suspension(tracer);
    tracer->pid = pid;
    tracer->tracees = g_ptr_array_new_with_free_func(free_tracee);
    tracer->by_tid = g_hash_table_new(nullptr, nullptr);
    tracer->spared = g_array_new(false, false, sizeof(int));
    tracer->replies = g_async_queue_new();
    tracer->requests = g_async_queue_new();
    g_autoptr(GError) failure = nullptr;
    tracer->thread = g_thread_try_new(JS_TRACER_NAME, tracing_thread_main, tracer, &failure);
    if (tracer->thread)
        return tracer;
    js_fail(error, JITSCOPE_ERROR_SYSTEM, "%s", failure->message);
    js_tracer_release(tracer);
    return nullptr;
}

bool js_visit_threads(int pid, const GArray *tids, js_thread_visitor *visitor, void *context,
                      js_error **error)
{
    struct js_tracer *tracer = js_tracer_create(pid, error);
    if (tracer)
        run_job(tracer, (struct job){visit_each, &(struct visit){tids, visitor, context}}, error);
    g_clear_pointer(&tracer, js_tracer_release);
    return !*error;
}

bool js_tracer_stop_all(struct js_tracer *tracer, const struct js_stop_rules *rules,
                        js_error **error)
{
    return run_job(tracer, (struct job){stop_all, (void *)rules}, error);
}

bool js_tracer_stop_woken(struct js_tracer *tracer, int tid)
{
    if (!tracer->any_left_in_syscall)
        return false;
    g_autoptr(GPtrArray) woken = g_ptr_array_new();
    g_autoptr(js_error) ignored = nullptr;
    add_if_woken(tracer, g_hash_table_lookup(tracer->by_tid, js_key(tid)), woken);
    for (guint i = 0; !tid && i < tracer->tracees->len; i++)
        add_if_woken(tracer, tracer->tracees->pdata[i], woken);
    if (woken->len)
        run_job(tracer, (struct job){stop_woken, woken}, &ignored);
    return woken->len;
}

void js_tracer_run_on(struct js_tracer *tracer, const GArray *runs, gint64 deadline)
{
    g_autoptr(js_error) ignored = nullptr;
    run_job(tracer, (struct job){run_on, &(struct run_request){runs, deadline}}, &ignored);
}

void js_tracer_release(struct js_tracer *tracer)
{
    if (tracer->thread) {
        g_async_queue_push(tracer->requests, tracer);
        g_thread_join(tracer->thread);
    }
    if (pthread_equal(tracer->creator, pthread_self()))
        pthread_sigmask(SIG_UNBLOCK, &tracer->deferred, nullptr);
    g_async_queue_unref(tracer->replies);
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
    if (tracee->state == LEFT_IN_SYSCALL) {
        registers->known = 0;
        js_registers_set(registers, JS_PC, tracee->call_pc);
        js_registers_set(registers, JS_SP, tracee->call_sp);
        return true;
    }
    js_host_arch()->read_general_note(registers, tracee->general);
    if (tracee->vector)
        js_host_arch()->read_vector_note(registers, tracee->vector);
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
    run_job(tracer, (struct job){write_register, &request}, error);
    errno = request.failure;
    return !errno || js_fail_errno(error, "cannot change a register of thread %d", tid);
}
