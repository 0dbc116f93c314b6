/* `jitscope hsail` decodes a GPU deoptimization buffer from two files. */
#include <jitscope_hsail.h>

#include "cli/cli.h"

static int show(const char *buffer_path, const char *oop_map_path, unsigned options)
{
    struct jitscope_hsail *records;
    jitscope_error *error = jitscope_hsail_open(buffer_path, oop_map_path, &records);
    if (error)
        return cli_fail(error);
    g_autofree char *report = jitscope_hsail_report(records, options);
    int status = cli_print(report);
    if (!status && records->problem)
        status = EXIT_PARTIAL;
    if (records->problem)
        cli_say("%s", records->problem);
    jitscope_hsail_free(records);
    return status;
}

int cli_hsail(char **arguments)
{
    gboolean json = false;
    g_auto(GStrv) paths = nullptr;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    int status = cli_parse(arguments,
                           "Decodes a GPU deoptimization buffer. BUFFER has its raw bytes, and "
                           "OOPMAP the elements of its oop map array.",
                           options, "BUFFER OOPMAP", &paths);
    if (status)
        return status;
    if (!paths || g_strv_length(paths) != 2)
        return cli_usage_error("hsail takes two files: the buffer and its oop map");
    return show(paths[0], paths[1], json ? JITSCOPE_JSON : 0);
}
