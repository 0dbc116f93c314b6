/* `jitscope code` lists the compiled code, or prints what the JVM knows of one method. */
#include "cli/cli.h"

int cli_code(char **arguments)
{
    gboolean json = false;
    g_autofree char *query = nullptr;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    struct cli_syntax syntax = {
        "Lists the compiled code, or prints what the JVM knows of one method.", options,
        "[ADDRESS|METHOD]", .operand = &query, .open_other = jitscope_open_library};
    g_autoptr(jitscope_vm) vm = nullptr;
    int status = cli_open(arguments, &syntax, &vm);
    if (status)
        return status;
    g_autofree char *report = nullptr;
    jitscope_error *error = jitscope_report_code(vm, json ? JITSCOPE_JSON : 0, query, &report);
    return error ? cli_give_up(vm, error) : cli_finish(vm, report, false);
}
