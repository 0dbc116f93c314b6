/* `jitscope print` prints the value of an expression that starts at a static field. */
#include "cli/cli.h"

int cli_print_value(char **arguments)
{
    constexpr int MAX_DEPTH = 64;
    gboolean json = false;
    int depth = 2;
    g_autofree char *expression = nullptr;
    const GOptionEntry options[] = {
        {"depth", 0, 0, G_OPTION_ARG_INT, &depth, "Expand objects N levels deep (default 2)", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    struct cli_syntax syntax = {"Prints a Java expression that starts at a static field.", options,
                                "EXPRESSION", .operand = &expression};
    g_autoptr(jitscope_vm) vm = nullptr;
    int status = cli_open(arguments, &syntax, &vm);
    if (status)
        return status;
    if (!expression)
        return cli_usage_error("print needs an expression, such as shop.Main.carts");
    if (depth < 0 || depth > MAX_DEPTH)
        return cli_usage_error("--depth must be from 0 to %d", MAX_DEPTH);
    status = cli_check_expressions((char *[]){expression, nullptr});
    if (status)
        return status;
    g_autofree char *report = nullptr;
    jitscope_error *error =
        jitscope_report_value(vm, json ? JITSCOPE_JSON : 0, expression, depth, &report);
    return error ? cli_give_up(vm, error) : cli_finish(vm, report, false);
}
