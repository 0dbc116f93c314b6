#include "cli/cli.h"

int cli_perfmap(char **arguments)
{
    g_autofree char *path = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
         "Write FILE instead of /tmp/perf-PID.map; - is standard output", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(jitscope_vm) vm = NULL;
    struct cli_syntax syntax = {
        "Writes the map by which perf names Java code, and prints its path.", .options = options};
    int status = cli_open(arguments, &syntax, &vm);
    if (status)
        return status;

    bool is_printed = g_strcmp0(path, "-") == 0 || g_strcmp0(path, "/dev/stdout") == 0;
    g_autofree char *map = NULL;
    size_t skipped = 0;
    jitscope_error *error = path ? NULL : jitscope_perf_map_path(vm, &path);
    if (!error)
        error = jitscope_report_perf_map(vm, &map, &skipped);
    if (!error && !is_printed)
        error = jitscope_save_report(path, map);
    if (error)
        return cli_give_up(vm, error);
    if (skipped)
        cli_say("%zu pieces of code cannot be read, and are not in the map", skipped);
    g_autofree char *line = g_strconcat(path, "\n", NULL);
    return cli_finish(vm, is_printed ? map : line, skipped);
}
