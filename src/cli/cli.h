/* The entry point of each command, and the helpers in common.c that they share. */
#pragma once

#include <glib.h>
#include <jitscope.h>

enum { EXIT_COMPLETE = 0, EXIT_PARTIAL = 1, EXIT_NOTHING = 2, EXIT_USAGE = 64 };

#define CLI_SYSROOT_HELP "Look for a core's libraries under DIR"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(jitscope_vm, jitscope_close)

/* ARGUMENTS starts with the command's name, and ends with nullptr. */
int cli_stack(char **arguments);
int cli_print_value(char **arguments);
int cli_watch(char **arguments);
int cli_perfmap(char **arguments);
int cli_jitdump(char **arguments);
int cli_record(char **arguments);
int cli_gdb(char **arguments);
int cli_code(char **arguments);
int cli_dwarf(char **arguments);
int cli_counters(char **arguments);
int cli_hsail(char **arguments);

/* These print a message. The first two return the exit status, and cli_fail() frees ERROR. */
int cli_usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
int cli_fail(jitscope_error *error);
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Writes TEXT to standard output. Returns 0 or the exit status. */
int cli_print(const char *text);

/* Ends ARGUMENTS at the first "--". Returns what follows it, or nullptr if there is none. */
char **cli_split_off_command(char **arguments);
/*
 * Parses the options. Returns 0 or the exit status, and exits after --help. *OPERANDS stays nullptr
 * if there are none.
 */
int cli_parse(char **arguments, const char *summary, const GOptionEntry *options,
              const char *operand_names, char ***operands);

struct cli_syntax {
    const char *summary;
    const GOptionEntry *options;
    const char *operand_name; /* of an optional operand after the target, or nullptr */
    char **operand;
    char **required_output; /* the value of -o, if that must be given */
    /* Optional. Opens a file that is not a core, or fails with JITSCOPE_ERROR_NOT_A_CORE. */
    jitscope_error *(*open_other)(const char *path, jitscope_vm **vm);
};

/* Parses the options, --sysroot and one TARGET, and opens it. Returns 0 or the exit status. */
int cli_open(char **arguments, const struct cli_syntax *syntax, jitscope_vm **vm);
/* Checks the syntax of EXPRESSIONS, which may be nullptr. Returns 0 or the exit status. */
int cli_check_expressions(char *const *expressions);
/* Perf events take file descriptors for each thread, and the soft limit is often 1024. */
void cli_raise_file_limit(void);
/* Returns TARGET as a pid, or 0 if it is not one. */
int cli_pid(const char *target);
int cli_open_target(const char *target, const char *sysroot, jitscope_vm **vm);

/* Prints TEXT and VM's warnings. Returns the exit status, at best EXIT_PARTIAL if IS_PARTIAL. */
int cli_finish(jitscope_vm *vm, const char *text, bool is_partial);
/* Prints VM's warnings and ERROR, which it frees. Returns the exit status. */
int cli_give_up(jitscope_vm *vm, jitscope_error *error);
