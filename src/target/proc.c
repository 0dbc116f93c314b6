#include "target/proc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns KEY's value in /proc/ID/status, for the caller to free, or nullptr. */
static char *status_value(int id, const char *key)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", id);
    g_autofree char *heading = g_strdup_printf("\n%s:\t", key);
    g_autofree char *status = nullptr;
    const char *line =
        g_file_get_contents(path, &status, nullptr, nullptr) ? strstr(status, heading) : nullptr;
    if (!line)
        return nullptr;
    line += strlen(heading);
    return g_strndup(line, strcspn(line, "\n"));
}

int js_proc_status_number(int id, const char *key)
{
    g_autofree char *value = status_value(id, key);
    return value ? (int)strtol(value, nullptr, 10) : -1;
}

int js_proc_inner_id(int id)
{
    g_autofree char *ids = status_value(id, "NSpid");
    const char *last = ids ? strrchr(ids, '\t') : nullptr;
    return last ? (int)strtol(last, nullptr, 10) : id;
}

bool js_proc_shares_our_ids(int pid)
{
    g_autofree char *ids = status_value(pid, "NSpid");
    return ids && !strchr(ids, '\t');
}

bool js_proc_is_dead(int tid)
{
    g_autofree char *state = status_value(tid, "State");
    return !state || state[0] == 'Z' || state[0] == 'X';
}

bool js_proc_is_stopped(int tid)
{
    g_autofree char *state = status_value(tid, "State");
    return state && g_ascii_toupper(state[0]) == 'T';
}

bool js_proc_is_uninterruptible(int tid)
{
    g_autofree char *state = status_value(tid, "State");
    return state && state[0] == 'D';
}

bool js_proc_is_held_by_jitscope(int tid)
{
    g_autofree char *path =
        g_strdup_printf("/proc/%d/comm", js_proc_status_number(tid, "TracerPid"));
    g_autofree char *name = nullptr;
    return g_file_get_contents(path, &name, nullptr, nullptr) &&
           strcmp(name, JS_TRACER_NAME "\n") == 0;
}

void js_proc_cpu_times(int pid, struct js_cpu_times *times)
{
    constexpr int SYSTEM_FIELD = 13; /* stime, counted from the end of the command's name */
    constexpr int64_t NANOSECONDS = 1'000'000'000;
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = nullptr;
    clockid_t clock;
    struct timespec total;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &total) != 0 ||
        !g_file_get_contents(path, &text, nullptr, nullptr) || !strchr(text, ')'))
        return;
    g_auto(GStrv) fields = g_strsplit(strrchr(text, ')'), " ", 0);
    times->total = total.tv_sec * NANOSECONDS + total.tv_nsec;
    if (g_strv_length(fields) > SYSTEM_FIELD)
        times->system =
            strtoll(fields[SYSTEM_FIELD], nullptr, 10) * (NANOSECONDS / sysconf(_SC_CLK_TCK));
}

/* The link count of /proc/PID/task is 2 plus the number of threads, so no listing is needed. */
unsigned js_proc_thread_count(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_nlink - 2 : 0;
}

bool js_proc_threads(int pid, GArray *tids, js_error **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) directory = g_dir_open(path, 0, nullptr);
    if (!directory)
        return js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "process %d has ended", pid);
    for (const char *name; (name = g_dir_read_name(directory));) {
        int tid = (int)strtol(name, nullptr, 10);
        g_array_append_val(tids, tid);
    }
    return true;
}

static int yama_scope(void)
{
    g_autofree char *text = nullptr;
    g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, nullptr, nullptr);
    return text ? (int)strtol(text, nullptr, 10) : 0;
}

static bool has_cap_sys_ptrace(void)
{
    enum { CAP_SYS_PTRACE = 19 };
    g_autofree char *capabilities = status_value(getpid(), "CapEff");
    return capabilities && strtoull(capabilities, nullptr, 16) >> CAP_SYS_PTRACE & 1;
}

static char *refusal_reason(int tid)
{
    int tracer = js_proc_status_number(tid, "TracerPid");
    int owner = js_proc_status_number(tid, "Uid");
    int scope = yama_scope();
    if (tracer > 0)
        return g_strdup_printf("another tracer, process %d, is attached to it. Detach that first",
                               js_proc_status_number(tracer, "Tgid"));
    if (scope >= 3)
        return g_strdup("Yama forbids all tracing until the next boot (kernel.yama.ptrace_scope is "
                        "3). Read a core file instead");
    if (has_cap_sys_ptrace())
        return g_strdup("a security policy (seccomp, AppArmor or SELinux) forbids tracing. Allow "
                        "ptrace there, or read a core file");
    if (owner != (int)getuid())
        return g_strdup_printf("it belongs to user %d and we lack the capability CAP_SYS_PTRACE. "
                               "Run as that user or as root",
                               owner);
    if (scope > 0)
        return g_strdup_printf("Yama restricts tracing (kernel.yama.ptrace_scope is %d). Run as "
                               "root, or set it to 0",
                               scope);
    return g_strdup("we lack the capability CAP_SYS_PTRACE. Run as root, or start the container "
                    "with --cap-add SYS_PTRACE");
}

bool js_proc_explain_refusal(int pid, int tid, js_error **error)
{
    g_autofree char *reason = refusal_reason(tid);
    return js_fail(error, JITSCOPE_ERROR_PERMISSION, "no permission to read process %d: %s", pid,
                   reason);
}
