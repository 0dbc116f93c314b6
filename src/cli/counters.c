/* `jitscope counters` lists Jitrino.JET's profile counters, or patches them out. */
#include <jitscope_jet.h>

#include "cli/cli.h"

int cli_counters(char **arguments)
{
    gboolean json = false, patch = false;
    g_autofree char *query = nullptr;
    const GOptionEntry options[] = {
        {"patch", 0, 0, G_OPTION_ARG_NONE, &patch,
         "Replace the counters by no-ops. This changes the process", nullptr},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    struct cli_syntax syntax = {"Lists the profile counters in Jitrino.JET's code.", options,
                                "[ADDRESS|METHOD]", .operand = &query};
    g_autoptr(jitscope_vm) vm = nullptr;
    int status = cli_open(arguments, &syntax, &vm);
    if (status)
        return status;
    g_autofree char *report = nullptr;
    jitscope_error *error =
        jitscope_jet_report_counters(vm, json ? JITSCOPE_JSON : 0, query, patch, &report);
    return error ? cli_give_up(vm, error) : cli_finish(vm, report, false);
}
