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

int cli_await(GPid child, const char *name)
{
    int status = 0;
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT)
        cli_say("%s was ended by signal %d", name, WTERMSIG(status));
    else if (WIFEXITED(status) && WEXITSTATUS(status))
        cli_say("%s exited with status %d", name, WEXITSTATUS(status));
    return WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

GArray *cli_process_tree(GPid child)
{
    GArray *tree = g_array_append_val(g_array_new(false, false, sizeof(GPid)), child);
    for (guint i = 0; i < tree->len; i++) {
        g_autofree char *tasks = g_strdup_printf("/proc/%d/task", g_array_index(tree, GPid, i));
        g_autoptr(GDir) directory = g_dir_open(tasks, 0, nullptr);
        for (const char *tid; directory && (tid = g_dir_read_name(directory));) {
            g_autofree char *path = g_build_filename(tasks, tid, "children", nullptr);
            g_autofree char *text = nullptr;
            g_file_get_contents(path, &text, nullptr, nullptr);
            GPid pid;
            for (char *rest = text; rest && (pid = (GPid)strtol(rest, &rest, 10));)
                g_array_append_val(tree, pid);
        }
    }
    return tree;
}

double cli_process_tree_seconds(GPid child)
{
    constexpr guint FIRST_TIME = 12; /* utime's index, counted from the end of comm */
    constexpr guint TIMES = 4;       /* utime, stime, cutime and cstime */
    g_autoptr(GArray) tree = cli_process_tree(child);
    double ticks = 0;
    for (guint i = 0; i < tree->len; i++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/stat", g_array_index(tree, GPid, i));
        g_autofree char *text = nullptr;
        const char *rest =
            g_file_get_contents(path, &text, nullptr, nullptr) ? strrchr(text, ')') : nullptr;
        g_auto(GStrv) fields = g_strsplit(rest ?: "", " ", FIRST_TIME + TIMES + 1);
        for (guint field = FIRST_TIME; field < MIN(g_strv_length(fields), FIRST_TIME + TIMES);
             field++)
            ticks += g_ascii_strtod(fields[field], nullptr);
    }
    return ticks / (double)sysconf(_SC_CLK_TCK);
}
