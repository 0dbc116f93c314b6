#include "cli/child.h"

#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"

GPid cli_spawn(const char *const *command, bool quiet)
{
    GPid child = 0;
    g_autoptr(GError) failure = nullptr;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                        G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    if (!g_spawn_async_with_fds(nullptr, (char **)command, nullptr, flags, nullptr, nullptr, &child,
                                -1, quiet ? STDERR_FILENO : -1, -1, &failure))
        cli_say("%s", failure->message);
    return child;
}

bool cli_has_exited(GPid child)
{
    siginfo_t status = {};
    return waitid(P_PID, child, &status, WEXITED | WNOHANG | WNOWAIT) < 0 || status.si_pid;
}

bool cli_await(GPid child, const char *name)
{
    int status = 0;
    waitpid(child, &status, 0);
    /* perf passes on the signal that ends its recording. */
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
        return true;
    if (WIFSIGNALED(status))
        cli_say("%s was ended by signal %d", name, WTERMSIG(status));
    else if (WEXITSTATUS(status))
        cli_say("%s exited with status %d", name, WEXITSTATUS(status));
    return status == 0;
}
