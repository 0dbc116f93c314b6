/* Parses and checks the options of `jitscope record`. recording.c does the work. */
#include <jitscope_profile.h>

#include "cli/follow.h"
#include "cli/recording.h"

/* The default rates are not round numbers, so as not to keep step with the program's timers. */
enum { CPU_RATE = 99, WALL_RATE = 19 };

static int check(struct cli_recording_options *request)
{
    if (request->rate == G_MININT)
        request->rate = request->wall ? WALL_RATE : CPU_RATE;
    if (request->rate < 1 || request->rate > JITSCOPE_MAX_RATE)
        return cli_usage_error("-F takes a rate from 1 to %d", JITSCOPE_MAX_RATE);
    g_autofree char *default_path = cli_default_profile_path();
    for (char **path = request->paths ?: (char *[]){default_path, nullptr}; *path; path++) {
        jitscope_error *error = jitscope_check_profile_path(*path);
        bool is_usage = error && jitscope_error_code(error) == JITSCOPE_ERROR_USAGE;
        if (error && cli_fail(error))
            return is_usage ? EXIT_USAGE : EXIT_NOTHING;
    }
    return cli_check_seconds(request->seconds);
}

static int run(char **arguments, struct cli_recording_options *request, const GOptionEntry *options)
{
    g_auto(GStrv) operands = nullptr;
    char **command = cli_split_off_command(arguments);
    int status =
        cli_parse(arguments,
                  "Samples a JVM, or runs a program and samples each JVM that it starts, and\n"
                  "writes the profile. All that follows -- is the program's.",
                  options, "PID | -- PROGRAM [ARGUMENTS]", &operands);
    if (status)
        return status;
    bool has_pid = operands && g_strv_length(operands) == 1 && cli_pid(operands[0]);
    if (command ? operands || !*command : !has_pid)
        return cli_usage_error("record takes a pid, or -- and a command that runs Java");
    status = check(request);
    if (status)
        return status;
    return command ? cli_record_program(command, request)
                   : cli_record_process(operands[0], request);
}

int cli_record(char **arguments)
{
    struct cli_recording_options request = {.rate = G_MININT};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, &request.paths,
         "Write FILE.html, FILE.folded or FILE.pb.gz (jitscope-N.html); may be repeated", "FILE"},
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
