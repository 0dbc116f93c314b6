/* The `jitscope` program: prints the help or the version, or dispatches to a command. */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

static const char usage[] =
    "Usage: jitscope COMMAND TARGET [OPTION...]\n"
    "Reads a stock JVM from outside. TARGET is a pid or a core file.\n"
    "\n"
    "Commands:\n"
    "  stack     Print every thread's stack\n"
    "  print     Print an expression that starts at a static field\n"
    "  watch     Print the variables each time that a thread reaches a method or a line\n"
    "  gdb       Start GDB with Java frames and locals\n"
    "  code      List the compiled code, or print what the JVM knows of one method\n"
    "  dwarf     Write a symbol file for the code cache\n"
    "  perfmap   Write the map by which perf names Java code\n"
    "  jitdump   Record with perf, for names, lines and code in perf report and annotate\n"
    "  record    Sample a JVM into a flame graph, folded stacks or a pprof file\n"
    "  counters  List Jitrino.JET's profile counters, or patch them out\n"
    "  hsail     Decode a GPU deoptimization buffer; it takes two files instead of a TARGET\n"
    "\n"
    "`jitscope COMMAND --help` lists a command's options.\n"
    "\n"
    "Exit status:\n"
    "  0   Complete\n"
    "  1   Partial: what was readable is printed, and what is missing is said\n"
    "  2   Nothing could be read, or the output could not be written\n"
    "  64  Usage\n"
    "\n"
    "Examples:\n"
    "  jitscope stack 4711 --locals --thread main\n"
    "  jitscope watch 4711 Cart.java:41 --print cart.id --if 'total < 0'\n"
    "  jitscope code libapp.so shop.Cart.total\n"
    "  jitscope record 4711 -d 30 -o profile.html\n"
    "  jitscope gdb core.4711\n"
    "  jitscope gdb -- java -jar app.jar\n";

static const struct {
    const char *name;
    int (*run)(char **arguments);
} commands[] = {{"stack", cli_stack},       {"print", cli_print_value}, {"watch", cli_watch},
                {"gdb", cli_gdb},           {"code", cli_code},         {"dwarf", cli_dwarf},
                {"perfmap", cli_perfmap},   {"jitdump", cli_jitdump},   {"record", cli_record},
                {"counters", cli_counters}, {"hsail", cli_hsail}};

static int run(char **arguments)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(arguments[0], commands[i].name) == 0) {
            g_autofree char *name = g_strconcat("jitscope ", arguments[0], nullptr);
            g_set_prgname(name);
            return commands[i].run(arguments);
        }
    }
    return cli_usage_error("there is no command \"%s\"", arguments[0]);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* for GLib's help text */
    if (argc < 2) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        g_autofree char *version = g_strdup_printf("jitscope %s\n", jitscope_version());
        return cli_print(version);
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", nullptr}, argv[1]))
        return argv[2] ? run((char *[]){argv[2], "--help", nullptr}) : cli_print(usage);
    return run(argv + 1);
}
