#include <inttypes.h>
#include <jitscope_profile.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/follow.h"

/* Not round, so as not to keep step with the program's timers. */
enum { CPU_RATE = 99, WALL_RATE = 19 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(jitscope_recorder, jitscope_recorder_destroy)

struct request {
    char **paths;
    double seconds;
    int rate;
    gboolean wall, threads;
};

static void allow_many_files(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static char *describe(const struct cli_run *run, const struct jitscope_record_counts *counts)
{
    return g_strdup_printf(
        "%" PRIu64 " samples in %.1f s, %" PRIu64 " with incomplete stacks; %" PRIu64 " lost",
        counts->samples, cli_seconds_so_far(run), counts->incomplete, counts->lost);
}

static jitscope_error *sample(jitscope_vm *vm, jitscope_recorder *recorder, double seconds)
{
    struct cli_run run = cli_begin_run(vm, seconds);
    struct jitscope_record_counts counts = {};
    bool shows_progress = isatty(STDERR_FILENO);
    jitscope_error *error = nullptr;
    for (double left, next_report = 0; !error && (left = cli_seconds_left(&run)) > 0;) {
        error = jitscope_recorder_step(recorder, left, &counts);
        if (shows_progress && cli_seconds_so_far(&run) >= next_report) {
            g_autofree char *progress = describe(&run, &counts);
            fprintf(stderr, "\r\033[K%s. Ctrl-C ends it\r", progress);
            next_report += 0.25;
        }
    }
    if (shows_progress)
        fputs("\r\033[K", stderr);
    g_autofree char *summary = describe(&run, &counts);
    cli_say("%s", summary);
    return error;
}

static int record(jitscope_vm *vm, const struct request *request)
{
    allow_many_files();
    g_autoptr(jitscope_recorder) recorder = nullptr;
    unsigned options = (request->wall ? JITSCOPE_RECORD_WALL : 0) |
                       (request->threads ? JITSCOPE_RECORD_THREADS : 0);
    jitscope_error *error = jitscope_recorder_create(vm, request->rate, options, &recorder);
    if (error)
        return cli_give_up(vm, error);
    error = sample(vm, recorder, request->seconds);
    bool was_cut_short = error;
    if (error)
        cli_fail(error);
    bool is_saved = true;
    for (char **path = request->paths; *path; path++) {
        error = jitscope_recorder_save(recorder, *path);
        if (error)
            cli_fail(error);
        is_saved &= !error;
    }
    int status = cli_finish(vm, "", was_cut_short);
    return is_saved ? status : EXIT_NOTHING;
}

/* A launcher takes a moment to load the JVM, and the JVM to start. */
static int await_jvm(GPid child, const char *name, jitscope_vm **vm)
{
    enum { NAP = 3 * G_TIME_SPAN_MILLISECOND };
    for (; !cli_has_exited(child) && !cli_was_interrupted(); g_usleep(NAP)) {
        jitscope_error *error = jitscope_open_process(child, vm);
        if (!error)
            return 0;
        if (jitscope_error_code(error) == JITSCOPE_ERROR_PERMISSION && !cli_has_exited(child))
            return cli_fail(error);
        jitscope_error_free(error);
    }
    cli_say("%s never ran a JVM. If it starts one as a child, record that by its pid", name);
    return EXIT_NOTHING;
}

static int record_launched(char **command, const struct request *request)
{
    cli_catch_interrupts();
    GPid child = cli_spawn((const char *const *)command, false);
    if (!child)
        return EXIT_NOTHING;
    g_autoptr(jitscope_vm) vm = nullptr;
    int status = await_jvm(child, command[0], &vm);
    if (!status)
        status = record(vm, request);
    cli_pass_on_interrupts(child);
    cli_await(child, command[0]);
    return status;
}

static int check(struct request *request)
{
    if (!request->paths)
        return cli_usage_error("record needs -o FILE");
    if (request->rate == G_MININT)
        request->rate = request->wall ? WALL_RATE : CPU_RATE;
    if (request->rate < 1 || request->rate > JITSCOPE_MAX_RATE)
        return cli_usage_error("-F takes a rate from 1 to %d", JITSCOPE_MAX_RATE);
    for (char **path = request->paths; *path; path++) {
        jitscope_error *error = jitscope_check_profile_path(*path);
        bool is_usage = error && jitscope_error_code(error) == JITSCOPE_ERROR_USAGE;
        if (error && cli_fail(error))
            return is_usage ? EXIT_USAGE : EXIT_NOTHING;
    }
    return cli_check_seconds(request->seconds);
}

static int parse(char **arguments, const GOptionEntry *options, char ***operands)
{
    return cli_parse(arguments,
                     "Samples a JVM, and writes its profile. If no -o comes before the --, the "
                     "options\nthat end the line are taken to be these, and not the program's.",
                     options, "PID | -- java [JAVA ARGUMENTS]", operands);
}

/* How many words the option that WORD starts takes up, or 0 if it is none of OPTIONS. */
static int option_length(const char *word, const GOptionEntry *options)
{
    for (const GOptionEntry *each = options; each->long_name; each++) {
        g_autofree char *name = g_strconcat("--", each->long_name, nullptr);
        if (g_str_has_prefix(word, name) && word[strlen(name)] == '=')
            return 1;
        if (strcmp(word, name) == 0 ||
            (each->short_name && strcmp(word, (char[]){'-', each->short_name, 0}) == 0))
            return each->arg == G_OPTION_ARG_NONE ? 1 : 2;
    }
    return 0;
}

/* Parses those of OPTIONS that end COMMAND, and cuts them off. */
static int parse_trailing(char **command, const GOptionEntry *options, char ***operands)
{
    char **first = command + g_strv_length(command);
    for (;;) {
        if (first - command > 2 && option_length(first[-2], options) == 2)
            first -= 2;
        else if (first - command > 1 && option_length(first[-1], options) == 1)
            first -= 1;
        else
            break;
    }
    int status = parse(first - 1, options, operands); /* which skips the first word */
    *first = nullptr;
    return status;
}

static int run(char **arguments, struct request *request, const GOptionEntry *options)
{
    g_auto(GStrv) operands = nullptr;
    char **command = cli_split_off_command(arguments);
    int status = parse(arguments, options, &operands);
    if (!status && command && *command && !operands && !request->paths)
        status = parse_trailing(command, options, &operands);
    if (status)
        return status;
    bool has_pid = operands && g_strv_length(operands) == 1 && cli_pid(operands[0]);
    if (command ? operands || !*command : !has_pid)
        return cli_usage_error("record takes a pid, or -- and a command that runs Java");
    status = check(request);
    if (status)
        return status;
    if (command)
        return record_launched(command, request);
    g_autoptr(jitscope_vm) vm = nullptr;
    status = cli_open_target(operands[0], nullptr, &vm);
    return status ? status : record(vm, request);
}

int cli_record(char **arguments)
{
    struct request request = {.rate = G_MININT};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, &request.paths,
         "Write FILE.html, FILE.folded or FILE.pb.gz; may be repeated", "FILE"},
        {"duration", 'd', 0, G_OPTION_ARG_DOUBLE, &request.seconds,
         "Stop after SECONDS, if Ctrl-C or the JVM's exit does not come first", "SECONDS"},
        {"frequency", 'F', 0, G_OPTION_ARG_INT, &request.rate,
         "Sample each thread HZ times a second (99, or 19 with --wall)", "HZ"},
        {"wall", 0, 0, G_OPTION_ARG_NONE, &request.wall,
         "Sample blocked threads too, without perf events", nullptr},
        {"threads", 0, 0, G_OPTION_ARG_NONE, &request.threads, "Split the profile by thread",
         nullptr},
        G_OPTION_ENTRY_NULL,
    };
    int status = run(arguments, &request, options);
    g_strfreev(request.paths);
    return status;
}
