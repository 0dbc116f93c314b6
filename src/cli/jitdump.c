/* `jitscope jitdump` writes a jitdump while `perf record` runs, and then runs `perf inject`. */
#include <errno.h>
#include <jitscope_profile.h>
#include <signal.h>
#include <sys/stat.h>

#include "cli/child.h"
#include "cli/follow.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(jitscope_jitdump, jitscope_jitdump_destroy)

struct request {
    char *directory, *pid;
    double seconds;
    gboolean dump_only;
    char **perf_options;
};

/* perf finishes its recording on SIGINT and then dies of that signal, which counts as success. */
static bool has_succeeded(GPid perf, const char *name)
{
    int status = cli_await(perf, name);
    return !status || status == EXIT_BY_SIGNAL + SIGINT;
}

/* Updates DUMP until the run is over or PERF exits. PERF is 0 if we did not start perf. */
static jitscope_error *follow(jitscope_vm *vm, jitscope_jitdump *dump, double seconds, GPid perf)
{
    struct cli_run run = cli_begin_run(vm, seconds);
    for (gint64 began = g_get_monotonic_time();
         cli_seconds_left(&run) > 0 && !(perf && cli_has_exited(perf));) {
        cli_sleep(&run, began);
        began = g_get_monotonic_time();
        jitscope_error *error = jitscope_jitdump_update(dump);
        if (error && !jitscope_has_ended(vm))
            return error;
        jitscope_error_free(error);
    }
    return nullptr;
}

static GPid start_perf(const struct request *request, const char *recording)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "perf", "record", "-k", "mono", "-p", request->pid, "-o",
                            recording, nullptr);
    if (request->perf_options)
        g_strv_builder_addv(builder, (const char **)request->perf_options);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    return cli_spawn((const char *const *)command, true);
}

/* On a busy machine perf may take seconds to start, which must not count as time recorded. */
static void await_recording(GPid perf, const char *recording)
{
    constexpr gint64 MAX_WAIT = 10 * G_TIME_SPAN_SECOND;
    gint64 deadline = g_get_monotonic_time() + MAX_WAIT;
    struct stat file;
    while ((stat(recording, &file) != 0 || !file.st_size) && !cli_has_exited(perf) &&
           g_get_monotonic_time() < deadline)
        g_usleep(5 * G_TIME_SPAN_MILLISECOND);
}

static int record_and_inject(jitscope_vm *vm, jitscope_jitdump *dump, const struct request *request)
{
    g_autofree char *recording = g_build_filename(request->directory, "perf.raw.data", nullptr);
    g_autofree char *injected = g_build_filename(request->directory, "perf.data", nullptr);
    GPid perf = start_perf(request, recording);
    if (!perf) {
        cli_say("install perf, or use `jitscope record`, which needs none");
        return EXIT_NOTHING;
    }
    await_recording(perf, recording);
    jitscope_error *error = follow(vm, dump, request->seconds, perf);
    kill(perf, SIGINT);
    bool is_recorded = has_succeeded(perf, "perf record");
    if (!error && is_recorded)
        error = jitscope_jitdump_link(dump, recording);
    if (error || !is_recorded)
        return error ? cli_give_up(vm, error) : EXIT_NOTHING;
    perf = cli_spawn(
        (const char *[]){"perf", "inject", "--jit", "-i", recording, "-o", injected, nullptr},
        true);
    if (!perf || !has_succeeded(perf, "perf inject"))
        return EXIT_NOTHING;
    g_autofree char *line = g_strconcat(injected, "\n", nullptr);
    return cli_finish(vm, line, false);
}

static int dump_code(jitscope_vm *vm, const struct request *request)
{
    /* The folder must be new, so that it holds no earlier recording and no planted symlink. */
    if (mkdir(request->directory, 0700) != 0) {
        cli_say("cannot create the folder %s: %s. Name a new one with -o", request->directory,
                g_strerror(errno));
        return EXIT_NOTHING;
    }
    cli_catch_interrupts();
    g_autoptr(jitscope_jitdump) dump = nullptr;
    jitscope_error *error = jitscope_jitdump_create(vm, request->directory, &dump);
    if (!error)
        error = jitscope_jitdump_update(dump);
    if (!error && !request->dump_only)
        return record_and_inject(vm, dump, request);
    if (!error)
        error = follow(vm, dump, request->seconds, 0);
    if (error)
        return cli_give_up(vm, error);
    g_autofree char *line = g_strconcat(jitscope_jitdump_path(dump), "\n", nullptr);
    return cli_finish(vm, line, false);
}

int cli_jitdump(char **arguments)
{
    struct request request = {.perf_options = cli_split_off_command(arguments)};
    g_autofree char *chosen = nullptr;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &chosen,
         "Create the folder DIR instead of jitdump-PID", "DIR"},
        {"duration", 'd', 0, G_OPTION_ARG_DOUBLE, &request.seconds,
         "Stop after SECONDS, if Ctrl-C or the JVM's exit does not come first", "SECONDS"},
        {"dump-only", 0, 0, G_OPTION_ARG_NONE, &request.dump_only,
         "Write the jitdump, and do not run perf", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) operands = nullptr;
    int status =
        cli_parse(arguments,
                  "Runs `perf record` on a JVM while it writes a jitdump, and then `perf inject`.\n"
                  "Prints the path of the result, for `perf report -i` and `perf annotate -i`.",
                  options, "PID [-- PERF RECORD OPTIONS]", &operands);
    status = status ?: cli_check_seconds(request.seconds);
    if (status)
        return status;
    if (!operands || g_strv_length(operands) != 1 || !cli_pid(operands[0]))
        return cli_usage_error("jitdump takes one pid");
    g_autofree char *default_directory = g_strconcat("jitdump-", operands[0], nullptr);
    request.directory = chosen ? chosen : default_directory;
    request.pid = operands[0];
    g_autoptr(jitscope_vm) vm = nullptr;
    status = cli_open_target(request.pid, nullptr, &vm);
    return status ? status : dump_code(vm, &request);
}
