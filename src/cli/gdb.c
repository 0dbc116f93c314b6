/* `jitscope gdb` builds a command line that loads the plugin, and executes GDB. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

#define PLUGIN "jitscope-gdb.py"

static const char usage[] = "Usage:\n"
                            "  jitscope gdb PID [GDB ARGUMENTS]\n"
                            "  jitscope gdb CORE [--sysroot=DIR] [GDB ARGUMENTS]\n"
                            "  jitscope gdb [GDB ARGUMENTS] -- java [JAVA ARGUMENTS]\n"
                            "\n"
                            "Starts the first gdb on PATH, with the plugin loaded.\n"
                            "\n"
                            "Options:\n"
                            "  --sysroot=DIR  " CLI_SYSROOT_HELP "\n";

/*
 * Searches relative to this program first, so that a build tree or moved prefix uses its own copy.
 */
static char *find_plugin(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *directory = g_path_get_dirname(program ? program : "/");
    const char *relative =
        g_str_has_suffix(directory, "/.libs") ? "../gdb/" PLUGIN : "../share/jitscope/" PLUGIN;
    g_autofree char *beside = g_canonicalize_filename(relative, directory);
    return g_strdup(g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : PKGDATADIR "/" PLUGIN);
}

static void add(GPtrArray *command, const char *first, const char *second)
{
    g_ptr_array_add(command, g_strdup(first));
    if (second)
        g_ptr_array_add(command, g_strdup(second));
}

/* GDB may attach to a JVM that is still starting. Any other failure to open it is an error. */
static int add_process(GPtrArray *command, const char *target)
{
    g_autoptr(jitscope_vm) vm = nullptr;
    jitscope_error *error = jitscope_open_process(cli_pid(target), &vm);
    if (error && jitscope_error_code(error) != JITSCOPE_ERROR_NOT_READY)
        return cli_fail(error);
    jitscope_error_free(error);
    add(command, "-p", target);
    return 0;
}

static int add_core(GPtrArray *command, const char *target, const char *sysroot)
{
    g_autoptr(jitscope_vm) vm = nullptr;
    g_autofree char *program = nullptr;
    int status = cli_open_target(target, sysroot, &vm);
    if (status)
        return status;
    cli_finish(vm, "", false); /* warns of a truncated core, which the plugin cannot measure */
    jitscope_error_free(jitscope_core_program(target, sysroot, &program));
    if (sysroot) {
        g_autofree char *setting = g_strconcat("set sysroot ", sysroot, nullptr);
        add(command, "-iex", setting);
        /* The loader may say /lib where the kernel, and so the sysroot, has /usr/lib. */
        g_autofree char *search = g_strdup_printf(
            "set solib-search-path %s/usr/lib/x86_64-linux-gnu:%s/usr/lib64:%s/usr/lib", sysroot,
            sysroot, sysroot);
        add(command, "-iex", search);
    }
    if (program && g_file_test(program, G_FILE_TEST_IS_REGULAR))
        add(command, "--se", program);
    else
        cli_say("warning: the core's program is missing, so native frames have no names (see "
                "--sysroot)");
    add(command, "-c", target);
    /* GDB runs commands in order, so insert this one before the user's. */
    g_ptr_array_insert(command, 1, g_strdup("--eval-command=jit crash -q"));
    return 0;
}

static int add_arguments(GPtrArray *command, char **arguments)
{
    const char *target = nullptr;
    const char *sysroot = nullptr;
    bool has_gdb_arguments = false;
    for (char **next = arguments; *next; next++) {
        if (strcmp(*next, "--") == 0 && next[1] && !target) {
            if (sysroot)
                return cli_usage_error("--sysroot is for a core file");
            for (add(command, "--args", nullptr); *++next;)
                add(command, *next, nullptr);
            return 0;
        }
        if (strcmp(*next, "--sysroot") == 0) {
            sysroot = *++next;
            if (!sysroot)
                return cli_usage_error("--sysroot needs a folder");
        } else if (g_str_has_prefix(*next, "--sysroot=")) {
            sysroot = *next + strlen("--sysroot=");
        } else if (!target && !has_gdb_arguments && **next != '-') {
            target = *next;
        } else if (strcmp(*next, "--") != 0) {
            add(command, *next, nullptr);
            has_gdb_arguments = true;
        }
    }
    if (!target)
        return cli_usage_error("gdb takes a pid or a core file first, or -- and a java command");
    return cli_pid(target) && !sysroot ? add_process(command, target)
                                       : add_core(command, target, sysroot);
}

int cli_gdb(char **arguments)
{
    if (arguments[1] && g_strv_contains((const char *[]){"--help", "-h", nullptr}, arguments[1]))
        return cli_print(usage);
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *plugin = find_plugin();
    add(command, "gdb", "-q");
    add(command, "-ix", plugin);
    int status = add_arguments(command, arguments + 1);
    if (status)
        return status;
    g_ptr_array_add(command, nullptr);
    execvp("gdb", (char **)command->pdata);
    cli_say("cannot start gdb: %s. Install GDB 13 or later, with Python", g_strerror(errno));
    return EXIT_NOTHING;
}
