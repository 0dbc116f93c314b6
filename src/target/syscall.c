#include "target/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

bool js_read_syscall(int tid, struct js_syscall *call)
{
    char text[256];
    g_snprintf(text, sizeof text, "/proc/%d/syscall", tid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[MAX(size, 0)] = '\0';
    char *rest;
    *call = (struct js_syscall){.number = strtol(text, &rest, 10)};
    for (size_t i = 0; call->number >= 0 && i < G_N_ELEMENTS(call->arguments); i++)
        call->arguments[i] = strtoull(rest, &rest, 16);
    call->sp = strtoull(rest, &rest, 16);
    call->pc = strtoull(rest, &rest, 16);
    return call->pc;
}

/*
 * The condition under which a restarted call would not continue where it left off. The last three
 * test for a timeout: an int of milliseconds, or a timespec as the third or fourth argument.
 */
enum disturbed { NEVER, ALWAYS, ON_SOCKET, IF_TIMEOUT_MS, IF_TIMESPEC_ARG3, IF_TIMESPEC_ARG4 };

/* The calls that a stop can interrupt. The kernel restarts all others by itself. */
static const struct interruptible_call {
    long number;
    enum disturbed disturbed;
} interruptible_calls[] = {
    {SYS_epoll_wait, IF_TIMEOUT_MS},
    {SYS_epoll_pwait, IF_TIMEOUT_MS},
    {SYS_epoll_pwait2, IF_TIMESPEC_ARG4},
    {SYS_semop, NEVER},
    {SYS_semtimedop, IF_TIMESPEC_ARG4},
    {SYS_rt_sigtimedwait, IF_TIMESPEC_ARG3},
    {SYS_io_getevents, ALWAYS},
    {SYS_io_uring_enter, ALWAYS},
    /* A socket may have a timeout, which cannot be seen from outside. */
    {SYS_read, ON_SOCKET},
    {SYS_readv, ON_SOCKET},
    {SYS_recvfrom, ALWAYS},
    {SYS_recvmsg, ALWAYS},
    {SYS_recvmmsg, ALWAYS},
    {SYS_accept, ALWAYS},
    {SYS_accept4, ALWAYS},
    {SYS_connect, ALWAYS},
    /* These calls may also return early, with a short count. */
    {SYS_write, ALWAYS},
    {SYS_writev, ALWAYS},
    {SYS_sendto, ALWAYS},
    {SYS_sendmsg, ALWAYS},
    {SYS_sendmmsg, ALWAYS},
    {SYS_sendfile, ALWAYS},
    {SYS_splice, ALWAYS},
};

static const struct interruptible_call *find_interruptible(long number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(interruptible_calls); i++) {
        if (interruptible_calls[i].number == number)
            return &interruptible_calls[i];
    }
    return nullptr;
}

uint64_t js_restarting_result(long number, uint64_t result)
{
    constexpr int64_t ERESTARTNOHAND = 514;
    return (int64_t)result == -EINTR && find_interruptible(number) ? (uint64_t)-ERESTARTNOHAND
                                                                   : result;
}

static bool is_socket(int tid, int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, fd);
    g_autofree char *link = g_file_read_link(path, nullptr);
    return !link || g_str_has_prefix(link, "socket:");
}

bool js_syscall_is_disturbed_by_stop(int tid, const struct js_syscall *call)
{
    const struct interruptible_call *entry = find_interruptible(call->number);
    switch (entry ? entry->disturbed : NEVER) {
    case ON_SOCKET:
        return is_socket(tid, (int)call->arguments[0]);
    case IF_TIMEOUT_MS:
        return (int)call->arguments[3] >= 0;
    case IF_TIMESPEC_ARG3:
        return call->arguments[2];
    case IF_TIMESPEC_ARG4:
        return call->arguments[3];
    case ALWAYS:
        return true;
    default:
        return false;
    }
}
