#include "target/hardware_breakpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct perf_event_attr attributes_of(struct js_trap trap)
{
    static const unsigned types[] = {[JS_TRAP_EXECUTE] = HW_BREAKPOINT_X,
                                     [JS_TRAP_ACCESS] = HW_BREAKPOINT_RW,
                                     [JS_TRAP_WRITE] = HW_BREAKPOINT_W};
    return (struct perf_event_attr){
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof(struct perf_event_attr),
        .sample_period = 1,
        .disabled = !trap.address,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .bp_type = types[trap.kind],
        .bp_addr = trap.address,
        .bp_len = trap.kind == JS_TRAP_EXECUTE ? sizeof(long) : HW_BREAKPOINT_LEN_1,
    };
}

static bool explain_failure(int tid, js_error **error)
{
    switch (errno) {
    case ESRCH:
        return js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "thread %d has ended", tid);
    case ENOSPC:
        return js_fail(error, JITSCOPE_ERROR_SYSTEM,
                       "thread %d has no free debug register. A debugger may be using them", tid);
    case EMFILE:
        return js_fail(error, JITSCOPE_ERROR_SYSTEM,
                       "a hardware breakpoint takes a file descriptor for each thread. Raise "
                       "`ulimit -Hn`");
    case EACCES:
    case EPERM:
        return js_fail(error, JITSCOPE_ERROR_PERMISSION,
                       "cannot set a hardware breakpoint: kernel.perf_event_paranoid is above 2, "
                       "or a container's seccomp policy forbids perf events");
    default:
        return js_fail_errno(error, "cannot set a hardware breakpoint in thread %d", tid);
    }
}

static bool direct_signal(int fd, int tid)
{
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    /* Until F_SETSIG the signal would be SIGIO, which kills, so O_ASYNC comes last. */
    return fcntl(fd, F_SETSIG, JS_BREAKPOINT_SIGNAL) == 0 && fcntl(fd, F_SETOWN_EX, &owner) == 0 &&
           fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

int js_hardware_breakpoint_open(int tid, struct js_trap trap, js_error **error)
{
    struct perf_event_attr attributes = attributes_of(trap);
    int fd = (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 && direct_signal(fd, tid))
        return fd;
    explain_failure(tid, error);
    if (fd >= 0)
        close(fd);
    return -1;
}

bool js_hardware_breakpoint_move(int fd, struct js_trap trap, js_error **error)
{
    struct perf_event_attr attributes = attributes_of(trap);
    return ioctl(fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attributes) == 0 ||
           js_fail_errno(error, "cannot move a hardware breakpoint");
}

int js_hardware_breakpoint_of_signal(const siginfo_t *signal)
{
    /* A socket's own SIGURG has the code SI_KERNEL, and one from kill() has SI_USER. */
    bool is_ours = signal->si_signo == JS_BREAKPOINT_SIGNAL && signal->si_code == POLL_IN;
    return is_ours ? signal->si_fd : -1;
}
