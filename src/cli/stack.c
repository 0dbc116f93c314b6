/* `jitscope stack` prints every thread's stack. */
#include "cli/cli.h"

int cli_stack(char **arguments)
{
    gboolean locals = false, native = false, virtual = false, json = false;
    g_auto(GStrv) threads = nullptr, expressions = nullptr;
    const GOptionEntry options[] = {
        {"locals", 0, 0, G_OPTION_ARG_NONE, &locals, "Show arguments and local variables", nullptr},
        {"print", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &expressions,
         "Show EXPR in each frame that has its names; may be repeated", "EXPR"},
        {"native", 0, 0, G_OPTION_ARG_NONE, &native,
         "Show native and stub frames, and the VM's own threads", nullptr},
        {"virtual", 0, 0, G_OPTION_ARG_NONE, &virtual, "Show unmounted virtual threads", nullptr},
        {"thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &threads,
         "Show only this thread; may be repeated", "NAME|TID"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(jitscope_vm) vm = nullptr;
    int status = cli_open(
        arguments, &(struct cli_syntax){"Prints every thread's stack.", .options = options}, &vm);
    status = status ?: cli_check_expressions(expressions);
    if (status)
        return status;

    unsigned flags = (locals ? JITSCOPE_LOCALS : 0) | (native ? JITSCOPE_NATIVE : 0) |
                     (virtual ? JITSCOPE_VIRTUAL : 0) | (json ? JITSCOPE_JSON : 0);
    size_t incomplete = 0;
    struct jitscope_stack_query query = {flags, (const char *const *)threads,
                                         (const char *const *)expressions};
    jitscope_error *error = jitscope_query_stacks(vm, &query, stdout, &incomplete);
    if (error)
        return cli_give_up(vm, error);
    status = cli_finish(vm, "", incomplete);
    if (incomplete)
        cli_say("%zu %s incomplete", incomplete, incomplete == 1 ? "stack is" : "stacks are");
    return status;
}
