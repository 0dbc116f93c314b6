/* What the commands share: messages, the target argument and the exit status. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "cli/cli.h"

G_GNUC_PRINTF(1, 0) static void say(const char *format, va_list arguments, const char *ending)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    fprintf(stderr, "jitscope: %s%s\n", message, ending);
}

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments, "");
    va_end(arguments);
}

int cli_usage_error(const char *format, ...)
{
    g_autofree char *ending = g_strdup_printf(". See `%s --help`", g_get_prgname() ?: "jitscope");
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments, ending);
    va_end(arguments);
    return EXIT_USAGE;
}

int cli_fail(jitscope_error *error)
{
    cli_say("%s", jitscope_error_message(error));
    jitscope_error_free(error);
    return EXIT_NOTHING;
}

int cli_print(const char *text)
{
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0)
        return EXIT_COMPLETE;
    cli_say("cannot write the output: %s", g_strerror(errno));
    return EXIT_NOTHING;
}

int cli_check_expressions(char *const *expressions)
{
    for (; expressions && *expressions; expressions++) {
        jitscope_error *error = jitscope_check_expression(*expressions);
        if (error) {
            cli_fail(error);
            return EXIT_USAGE;
        }
    }
    return 0;
}

void cli_raise_file_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int cli_pid(const char *target)
{
    guint64 pid = 0;
    g_ascii_string_to_unsigned(target, 10, 1, G_MAXINT, &pid, nullptr);
    return (int)pid;
}

static jitscope_error *open_file(const char *path, const char *sysroot,
                                 const struct cli_syntax *syntax, jitscope_vm **vm)
{
    jitscope_error *error = jitscope_open_core(path, sysroot, vm);
    if (!error || jitscope_error_code(error) != JITSCOPE_ERROR_NOT_A_CORE || !syntax->open_other)
        return error;
    jitscope_error *other = syntax->open_other(path, vm);
    bool is_neither = other && jitscope_error_code(other) == JITSCOPE_ERROR_NOT_A_CORE;
    jitscope_error_free(is_neither ? other : error);
    return is_neither ? error : other;
}

static int open_target(const char *target, const char *sysroot, const struct cli_syntax *syntax,
                       jitscope_vm **vm)
{
    int pid = cli_pid(target);
    if (pid && sysroot)
        return cli_usage_error("--sysroot is for a core file, and %d is a pid", pid);
    if (pid && g_file_test(target, G_FILE_TEST_IS_REGULAR))
        cli_say("taking %d for a pid; write ./%s for the file of that name", pid, target);
    jitscope_error *error =
        pid ? jitscope_open_process(pid, vm) : open_file(target, sysroot, syntax, vm);
    return error ? cli_fail(error) : 0;
}

int cli_open_target(const char *target, const char *sysroot, jitscope_vm **vm)
{
    return open_target(target, sysroot, &(struct cli_syntax){}, vm);
}

char **cli_split_off_command(char **arguments)
{
    while (*arguments && strcmp(*arguments, "--") != 0)
        arguments++;
    if (!*arguments)
        return nullptr;
    *arguments = nullptr;
    return arguments + 1;
}

static int parse(char **arguments, const char *summary, const GOptionEntry *options,
                 const GOptionEntry *more_options, const char *operand_names, char ***operands)
{
    gboolean wants_help = false;
    const GOptionEntry rest[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Print this help", nullptr},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, operands, nullptr, operand_names},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    /* GLib's own --help would ignore a failed write. */
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, options, nullptr);
    if (more_options)
        g_option_context_add_main_entries(context, more_options, nullptr);
    g_option_context_add_main_entries(context, rest, nullptr);
    g_autoptr(GError) failure = nullptr;
    g_auto(GStrv) copy = g_strdupv(arguments);
    if (!g_option_context_parse_strv(context, &copy, &failure))
        return cli_usage_error("%s", failure->message);
    if (wants_help) {
        g_autofree char *help = g_option_context_get_help(context, true, nullptr);
        exit(cli_print(help));
    }
    return 0;
}

int cli_parse(char **arguments, const char *summary, const GOptionEntry *options,
              const char *operand_names, char ***operands)
{
    return parse(arguments, summary, options, nullptr, operand_names, operands);
}

int cli_open(char **arguments, const struct cli_syntax *syntax, jitscope_vm **vm)
{
    g_autofree char *sysroot = nullptr;
    g_auto(GStrv) targets = nullptr;
    g_autofree char *operands = g_strjoin(" ", syntax->open_other ? "PID|CORE|LIBRARY" : "PID|CORE",
                                          syntax->operand_name, nullptr);
    const GOptionEntry common[] = {
        {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &sysroot, CLI_SYSROOT_HELP, "DIR"},
        G_OPTION_ENTRY_NULL,
    };
    int status = parse(arguments, syntax->summary, syntax->options, common, operands, &targets);
    if (status)
        return status;
    if (!targets)
        return cli_usage_error("%s needs a target: a pid or a core file", arguments[0]);
    guint max_operands = syntax->operand ? 2 : 1;
    if (g_strv_length(targets) > max_operands)
        return cli_usage_error("%s takes %s, so \"%s\" is one too many", arguments[0], operands,
                               targets[max_operands]);
    if (syntax->required_output && !*syntax->required_output)
        return cli_usage_error("%s needs -o FILE", arguments[0]);
    if (syntax->required_output && strcmp(*syntax->required_output, "-") == 0)
        return cli_usage_error("%s cannot write to standard output", arguments[0]);
    if (syntax->operand)
        *syntax->operand = g_strdup(targets[1]);
    return open_target(targets[0], sysroot, syntax, vm);
}

static void print_warnings(jitscope_vm *vm)
{
    for (const char *warning; (warning = jitscope_next_warning(vm));)
        cli_say("warning: %s", warning);
}

int cli_give_up(jitscope_vm *vm, jitscope_error *error)
{
    print_warnings(vm);
    return cli_fail(error);
}

int cli_finish(jitscope_vm *vm, const char *text, bool is_partial)
{
    int status = cli_print(text);
    print_warnings(vm);
    if (status)
        return status;
    return is_partial || jitscope_is_partial(vm) ? EXIT_PARTIAL : EXIT_COMPLETE;
}
