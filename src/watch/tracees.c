#include "watch/tracees.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "target/proc.h"
#include "target/syscall.h"

struct js_tracees {
    int pid;
    GHashTable *by_tid;
    GDestroyNotify free_data;
    int tick_signal; /* waitid() has no timeout, so a timer interrupts it; 0 if there is none */
    timer_t timer;
    gint64 period;
};

static struct js_tracee *add_tracee(const struct js_tracees *tracees, int tid)
{
    struct js_tracee *tracee = g_new0(struct js_tracee, 1);
    tracee->tid = tid;
    memset(tracee->descriptors, -1, sizeof tracee->descriptors);
    g_hash_table_insert(tracees->by_tid, js_key(tid), tracee);
    return tracee;
}

static gboolean free_tracee(gpointer, gpointer data, gpointer context)
{
    struct js_tracee *tracee = data;
    for (size_t i = 0; i < JS_DEBUG_REGISTERS; i++) {
        if (tracee->descriptors[i] >= 0)
            close(tracee->descriptors[i]);
    }
    g_clear_pointer(&tracee->data, ((const struct js_tracees *)context)->free_data);
    g_free(tracee);
    return true;
}

static void ignore_tick(int)
{
}

static bool start_timer(struct js_tracees *tracees, js_error **error)
{
    int number = SIGRTMAX;
    for (struct sigaction old; number >= SIGRTMIN; number--) {
        if (sigaction(number, nullptr, &old) == 0 &&
            (old.sa_handler == SIG_DFL || old.sa_handler == ignore_tick))
            break;
    }
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number};
    event._sigev_un._tid = gettid();
    if (number < SIGRTMIN ||
        sigaction(number, &(struct sigaction){.sa_handler = ignore_tick}, nullptr) < 0 ||
        timer_create(CLOCK_MONOTONIC, &event, &tracees->timer) < 0)
        return js_fail_errno(error, "cannot create a timer");
    /* The program's own signals are for its other threads. */
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, number);
    pthread_sigmask(SIG_SETMASK, &others, nullptr);
    tracees->tick_signal = number;
    return true;
}

void js_tracees_set_tick(struct js_tracees *tracees, gint64 period)
{
    struct timespec interval = {period / G_USEC_PER_SEC, period % G_USEC_PER_SEC * 1000};
    if (period != tracees->period)
        timer_settime(tracees->timer, 0, &(struct itimerspec){interval, interval}, nullptr);
    tracees->period = period;
}

/* A thread that a tracee has started is traced already, and is reported as JS_STARTED. */
static bool seize(const struct js_tracees *tracees, int tid, js_error **error)
{
    if (ptrace(PTRACE_SEIZE, tid, nullptr, js_key(PTRACE_O_TRACECLONE)) == 0)
        return add_tracee(tracees, tid);
    if (errno != ESRCH && !js_proc_is_dead(tid) &&
        js_proc_status_number(tid, "TracerPid") != gettid())
        js_proc_explain_refusal(tracees->pid, tid, error);
    return false;
}

/* Each thread inherits the mask of the first, which does nothing but wait for the JVM. */
static bool check_signal_mask(int pid, js_error **error)
{
    static const char key[] = "\nSigBlk:";
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *status = nullptr;
    const char *line =
        g_file_get_contents(path, &status, nullptr, nullptr) ? strstr(status, key) : nullptr;
    uint64_t mask = line ? g_ascii_strtoull(line + strlen(key), nullptr, 16) : 0;
    return !(mask & JS_BIT(JS_BREAKPOINT_SIGNAL - 1)) ||
           js_fail(error, JITSCOPE_ERROR_UNSUPPORTED,
                   "process %d blocks SIGURG, so no breakpoint can stop it", pid);
}

struct js_tracees *js_tracees_attach(int pid, GDestroyNotify free_data, js_error **error)
{
    struct js_tracees *tracees = g_new(struct js_tracees, 1);
    *tracees = (struct js_tracees){pid, g_hash_table_new(nullptr, nullptr), .free_data = free_data};
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    /* A thread may start another before it is seized, so list them until none is new. */
    for (bool has_new = check_signal_mask(pid, error) && start_timer(tracees, error);
         has_new && !*error;) {
        has_new = false;
        js_proc_threads(pid, g_array_set_size(tids, 0), error);
        for (guint i = 0; i < tids->len && !*error; i++) {
            int tid = g_array_index(tids, int, i);
            has_new |=
                !g_hash_table_contains(tracees->by_tid, js_key(tid)) && seize(tracees, tid, error);
        }
    }
    if (*error)
        g_clear_pointer(&tracees, js_tracees_free);
    return tracees;
}

void js_tracees_free(struct js_tracees *tracees)
{
    if (tracees->tick_signal)
        timer_delete(tracees->timer);
    g_hash_table_foreach_remove(tracees->by_tid, free_tracee, tracees);
    g_hash_table_unref(tracees->by_tid);
    g_free(tracees);
}

static void append_value(gpointer, gpointer tracee, gpointer list)
{
    if (!((const struct js_tracee *)tracee)->awaits_creator)
        g_ptr_array_add(list, tracee);
}

GPtrArray *js_tracees_list(const struct js_tracees *tracees)
{
    GPtrArray *list = g_ptr_array_new();
    g_hash_table_foreach(tracees->by_tid, append_value, list);
    return list;
}

static bool transfer_note(int request, int tid, void *note)
{
    struct iovec vector = {note, js_host_arch()->general_note_size};
    return ptrace(request, tid, js_key(NT_PRSTATUS), &vector) == 0;
}

static bool read_registers(struct js_tracee_event *event)
{
    if (!transfer_note(PTRACE_GETREGSET, event->tracee->tid, event->tracee->note))
        return false;
    js_host_arch()->read_general_note(&event->registers, event->tracee->note);
    return true;
}

static void write_registers(const struct js_tracee_event *event)
{
    uint8_t words[JS_MAX_GENERAL_NOTE];
    memcpy(words, event->tracee->note, sizeof words);
    struct js_registers before;
    js_host_arch()->read_general_note(&before, words);
    for (js_register_set left = event->registers.known; left; left &= left - 1) {
        int number = __builtin_ctzg(left);
        if (event->registers.value[number] != before.value[number])
            memcpy(words + js_offset_in_note(number), &event->registers.value[number], JS_WORD);
    }
    if (memcmp(words, event->tracee->note, sizeof words) != 0)
        transfer_note(PTRACE_SETREGSET, event->tracee->tid, words);
}

/* A stop, or a signal that the program ignores, wakes a tracee from a system call. */
static void hide_interruption(struct js_tracee_event *event)
{
    uint64_t *result = &event->registers.value[js_host_arch()->syscall_result];
    *result = js_restarting_result(js_host_arch()->syscall_in_note(event->tracee->note), *result);
}

static bool is_group_stop(int stop)
{
    return stop >> 8 == PTRACE_EVENT_STOP && (stop & 0xFF) != SIGTRAP;
}

static void let_go(struct js_tracee *tracee)
{
    int signal = tracee->stop >> 8 ? 0 : tracee->stop;
    ptrace(is_group_stop(tracee->stop) ? PTRACE_LISTEN : PTRACE_CONT, tracee->tid, nullptr,
           js_key(signal));
    tracee->stop = 0;
}

void js_tracees_resume(const struct js_tracee_event *event)
{
    if (event->created && event->created->stop)
        let_go(event->created);
    if (event->registers.known)
        write_registers(event);
    if (event->tracee)
        let_go(event->tracee);
}

static bool has_pending_trap(int tid)
{
    siginfo_t pending[8];
    struct __ptrace_peeksiginfo_args range = {.nr = G_N_ELEMENTS(pending)};
    for (long i = ptrace(PTRACE_PEEKSIGINFO, tid, &range, pending); i-- > 0;) {
        if (js_hardware_breakpoint_of_signal(&pending[i]) >= 0)
            return true;
    }
    return false;
}

/* Returns whether the caller must see the event. */
static bool classify_signal(struct js_tracee_event *event)
{
    struct js_tracee *tracee = event->tracee;
    siginfo_t signal;
    bool is_fault = tracee->stop == SIGSEGV || tracee->stop == SIGBUS || tracee->stop == SIGFPE ||
                    tracee->stop == SIGILL;
    if (is_fault || ptrace(PTRACE_GETSIGINFO, tracee->tid, nullptr, &signal) < 0 ||
        !read_registers(event))
        return false;
    event->kind = JS_TRAPPED;
    if (js_hardware_breakpoint_of_signal(&signal) >= 0) {
        bool is_new = !tracee->was_served;
        tracee->was_served = false;
        tracee->stop = 0;
        return is_new;
    }
    hide_interruption(event);
    /* Another signal can overtake a breakpoint's, which would then arrive in that one's handler. */
    if (tracee->was_served || !has_pending_trap(tracee->tid))
        return false;
    return tracee->was_served = true;
}

static bool classify(const struct js_tracees *tracees, struct js_tracee_event *event)
{
    int stop = event->tracee->stop;
    if (stop >> 8 == PTRACE_EVENT_CLONE) {
        unsigned long tid = 0;
        if (ptrace(PTRACE_GETEVENTMSG, event->tracee->tid, nullptr, &tid) < 0)
            return false;
        event->kind = JS_STARTED;
        event->created =
            g_hash_table_lookup(tracees->by_tid, js_key(tid)) ?: add_tracee(tracees, (int)tid);
        event->created->awaits_creator = false;
        return tgkill(tracees->pid, (int)tid, 0) == 0; /* or else it is another process */
    }
    if (!(stop >> 8))
        return classify_signal(event);
    if (is_group_stop(stop) || !read_registers(event))
        return false;
    hide_interruption(event);
    event->kind = JS_STOPPED;
    return true;
}

/* WNOWAIT leaves an intercepted signal with the kernel, which delivers it even if we are killed. */
void js_tracees_wait(struct js_tracees *tracees, struct js_tracee_event *event)
{
    constexpr int ANY_CHANGE = WSTOPPED | WEXITED | __WALL | __WNOTHREAD;
    siginfo_t status = {};
    event->kind = JS_TICKED;
    event->tracee = event->created = nullptr;
    event->registers.known = 0;
    bool has_failed = waitid(P_ALL, 0, &status, ANY_CHANGE | WNOWAIT) < 0;
    bool has_ended = has_failed ? errno != EINTR : status.si_code != CLD_TRAPPED;
    /* The process's exit status is for its parent to collect. */
    if (has_ended && (has_failed || status.si_pid == tracees->pid))
        event->kind = JS_PROCESS_ENDED;
    if (has_failed || event->kind == JS_PROCESS_ENDED)
        return;
    int tid = status.si_pid;
    struct js_tracee *tracee = g_hash_table_lookup(tracees->by_tid, js_key(tid));
    if (tracee && !has_ended) {
        tracee->stop = status.si_status;
        event->tracee = tracee;
        if (classify(tracees, event))
            return;
        js_tracees_resume(event);
        *event = (struct js_tracee_event){.kind = JS_TICKED};
        return;
    }
    if (!has_ended) {
        tracee = add_tracee(tracees, tid);
        tracee->stop = status.si_status;
        tracee->awaits_creator = true;
    } else if (tracee) {
        g_hash_table_remove(tracees->by_tid, js_key(tid));
        free_tracee(nullptr, tracee, tracees);
    }
    waitid(P_PID, tid, &status, ANY_CHANGE | WNOHANG);
}

void js_tracee_interrupt(const struct js_tracee *tracee)
{
    ptrace(PTRACE_INTERRUPT, tracee->tid, nullptr, nullptr);
}

static void set_trap(struct js_tracee *tracee, size_t slot, struct js_trap trap, js_error **error)
{
    if (tracee->descriptors[slot] < 0)
        tracee->descriptors[slot] = js_hardware_breakpoint_open(tracee->tid, trap, error);
    else
        js_hardware_breakpoint_move(tracee->descriptors[slot], trap, error);
    tracee->traps[slot] = *error ? (struct js_trap){} : trap;
}

bool js_tracee_arm(struct js_tracee *tracee, const struct js_plan *plan, js_error **error)
{
    struct js_plan old = {.count = JS_DEBUG_REGISTERS};
    memcpy(old.traps, tracee->traps, sizeof old.traps);
    size_t next = 0;
    for (size_t slot = 0; slot < JS_DEBUG_REGISTERS && !*error; slot++) {
        if (js_plan_has(plan, old.traps[slot]))
            continue;
        while (next < plan->count && js_plan_has(&old, plan->traps[next]))
            next++;
        if (next < plan->count)
            set_trap(tracee, slot, plan->traps[next++], error);
        else if (old.traps[slot].address)
            set_trap(tracee, slot, (struct js_trap){}, error);
    }
    if (*error && ((*error)->code == JITSCOPE_ERROR_NOT_FOUND || js_proc_is_dead(tracee->tid)))
        js_error_clear(error);
    return !*error;
}
