/* `jitscope dwarf` writes a symbol file for the code cache. */
#include "cli/cli.h"

int cli_dwarf(char **arguments)
{
    g_autofree char *path = nullptr;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write FILE", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    struct cli_syntax syntax = {
        "Writes a symbol file for the code cache, for GDB's add-symbol-file.", options,
        .required_output = &path};
    g_autoptr(jitscope_vm) vm = nullptr;
    int status = cli_open(arguments, &syntax, &vm);
    if (status)
        return status;
    size_t skipped = 0;
    jitscope_error *error = jitscope_write_symbols(vm, path, &skipped);
    if (skipped)
        cli_say("%zu pieces of code cannot be read in full", skipped);
    return error ? cli_give_up(vm, error) : cli_finish(vm, "", skipped);
}
