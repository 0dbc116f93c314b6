/* `jitscope perfmap` writes a perf map, and with --watch keeps it current. */
#include <string.h>

#include "cli/follow.h"

struct request {
    char *path;
    gboolean inlined, watch;
};

static jitscope_error *read_map(jitscope_vm *vm, const struct request *request, char **map,
                                size_t *skipped)
{
    return request->inlined ? jitscope_report_inlined_perf_map(vm, map, skipped)
                            : jitscope_report_perf_map(vm, map, skipped);
}

static void report_skipped(size_t skipped)
{
    if (skipped)
        cli_say("%zu pieces of code cannot be read in full", skipped);
}

/*
 * A map that is read while the JVM exits is unreliable, so the previous one stays in the file.
 * Returns the status of the map that stays. STATUS is that of the first.
 */
static int watch(jitscope_vm *vm, const struct request *request, char **map, int status)
{
    struct cli_run run = cli_begin_run(vm, 0);
    for (gint64 began = g_get_monotonic_time();
         cli_sleep(&run, began), cli_seconds_left(&run) > 0;) {
        began = g_get_monotonic_time();
        g_autofree char *next = nullptr;
        size_t skipped = 0;
        jitscope_error *error = read_map(vm, request, &next, &skipped);
        if (jitscope_has_ended(vm)) {
            jitscope_error_free(error);
            break;
        }
        if (!error && strcmp(next, *map) != 0)
            error = jitscope_save_report(request->path, next);
        if (error)
            return cli_give_up(vm, error);
        g_free(*map);
        *map = g_steal_pointer(&next);
        if (status == EXIT_COMPLETE)
            report_skipped(skipped);
        status = cli_finish(vm, "", skipped);
    }
    return status;
}

static int write_map(jitscope_vm *vm, struct request *request)
{
    bool is_printed =
        g_strcmp0(request->path, "-") == 0 || g_strcmp0(request->path, "/dev/stdout") == 0;
    if (request->watch && (is_printed || jitscope_has_ended(vm)))
        return cli_usage_error("--watch needs a running JVM and a file");
    if (request->watch)
        cli_catch_interrupts();
    g_autofree char *map = nullptr;
    size_t skipped = 0;
    jitscope_error *error = request->path ? nullptr : jitscope_perf_map_path(vm, &request->path);
    if (!error)
        error = read_map(vm, request, &map, &skipped);
    if (!error && !is_printed)
        error = jitscope_save_report(request->path, map);
    if (error)
        return cli_give_up(vm, error);
    report_skipped(skipped);
    g_autofree char *line = g_strconcat(request->path, "\n", nullptr);
    int status = cli_finish(vm, is_printed ? map : line, skipped);
    return request->watch && status != EXIT_NOTHING ? watch(vm, request, &map, status) : status;
}

int cli_perfmap(char **arguments)
{
    struct request request = {};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.path,
         "Write FILE instead of /tmp/perf-PID.map; - is standard output", "FILE"},
        {"inlined", 0, 0, G_OPTION_ARG_NONE, &request.inlined,
         "Name each range by its chain of inlined methods", nullptr},
        {"watch", 0, 0, G_OPTION_ARG_NONE, &request.watch,
         "Keep the file current until the JVM exits", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(jitscope_vm) vm = nullptr;
    struct cli_syntax syntax = {
        "Writes the map by which perf names Java code, and prints its path.", .options = options};
    int status = cli_open(arguments, &syntax, &vm);
    if (!status)
        status = write_map(vm, &request);
    g_free(request.path);
    return status;
}
