/* `jitscope watch` prints a frame each time that a thread reaches a method or a line. */
#include <jitscope_watch.h>
#include <signal.h>

#include "cli/follow.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(jitscope_watch, jitscope_watch_destroy)

static void prepare_process(void)
{
    /* If the terminal suspended jitscope, each thread of the JVM would hang at its next hit. */
    signal(SIGTSTP, SIG_IGN);
    signal(SIGTTIN, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
    cli_raise_file_limit();
}

static int print_events(jitscope_watch *watch, const char *place, double seconds)
{
    constexpr double MAX_WAIT = 0.05; /* between two looks at the interrupts */
    struct cli_run run = cli_begin_run(nullptr, seconds);
    int status = EXIT_COMPLETE;
    cli_say("watching %s", place);
    for (;;) {
        double left = cli_seconds_left(&run);
        if (left == 0)
            jitscope_watch_stop(watch);
        const char *text;
        enum jitscope_watch_event event = jitscope_watch_next(watch, MIN(left, MAX_WAIT), &text);
        if (event == JITSCOPE_WATCH_END)
            return status;
        if (event == JITSCOPE_WATCH_HIT && cli_print(text))
            return EXIT_NOTHING;
        if (event == JITSCOPE_WATCH_NOTE || event == JITSCOPE_WATCH_GAP)
            cli_say("%s", text);
        if (event == JITSCOPE_WATCH_GAP)
            status = EXIT_PARTIAL;
    }
}

static int watch_process(const char *pid, const struct jitscope_watch_query *query, double seconds)
{
    g_autoptr(jitscope_vm) vm = nullptr;
    int status = cli_open_target(pid, nullptr, &vm);
    if (status)
        return status;
    prepare_process();
    g_autoptr(jitscope_watch) watch = nullptr;
    jitscope_error *error = jitscope_watch_create(vm, query, &watch);
    if (error) {
        bool is_usage = jitscope_error_code(error) == JITSCOPE_ERROR_USAGE;
        status = cli_give_up(vm, error);
        return is_usage ? EXIT_USAGE : status;
    }
    status = print_events(watch, query->place, seconds);
    jitscope_watch_stop(watch);
    return status == EXIT_NOTHING ? status : cli_finish(vm, "", status == EXIT_PARTIAL);
}

int cli_watch(char **arguments)
{
    gboolean stack = false, json = false;
    gint64 count = G_MININT64;
    double seconds = 0;
    g_autofree char *condition = nullptr;
    g_auto(GStrv) expressions = nullptr, operands = nullptr;
    const GOptionEntry options[] = {
        {"print", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &expressions,
         "Show EXPR instead of the locals; may be repeated", "EXPR"},
        {"if", 0, 0, G_OPTION_ARG_FILENAME, &condition, "Show only the hits where EXPR is true",
         "EXPR"},
        {"count", 'n', 0, G_OPTION_ARG_INT64, &count, "Stop after showing COUNT hits", "COUNT"},
        {"duration", 'd', 0, G_OPTION_ARG_DOUBLE, &seconds,
         "Stop after SECONDS, unless Ctrl-C or the JVM's exit comes first", "SECONDS"},
        {"stack", 0, 0, G_OPTION_ARG_NONE, &stack, "Show the callers too", nullptr},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object on each line", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    int status =
        cli_parse(arguments,
                  "Prints the variables each time that a thread reaches PLACE, which is a\n"
                  "method such as shop.Cart.total or a line such as Cart.java:41.",
                  options, "PID PLACE", &operands);
    if (status)
        return status;
    if (!operands || g_strv_length(operands) != 2 || !cli_pid(operands[0]))
        return cli_usage_error("watch takes a pid, and a method or a line");
    if (count != G_MININT64 && count < 1)
        return cli_usage_error("-n takes a count of 1 or more");
    struct jitscope_watch_query query = {
        operands[1], (const char *const *)expressions, condition, MAX(count, 0), stack, json};
    return cli_check_seconds(seconds)
               ?: cli_check_expressions(expressions)
                      ?: cli_check_expressions((char *[]){condition, nullptr})
                             ?: watch_process(operands[0], &query, seconds);
}
