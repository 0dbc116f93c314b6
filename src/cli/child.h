/* Starts and waits for child programs. They share our terminal, and no shell is involved. */
#pragma once

#include <glib.h>

constexpr int EXIT_BY_SIGNAL = 128;

/* Returns the pid, or prints why not and returns 0. QUIET sends the child's stdout to stderr. */
GPid cli_spawn(const char *const *command, bool quiet);
/* This does not reap CHILD, so cli_await() still works. */
bool cli_has_exited(GPid child);
/* Returns CHILD's exit status as a shell gives it. Prints it too, unless it is 0 or SIGINT's. */
int cli_await(GPid child, const char *name);

/* Returns the GPids of CHILD and of all its descendants. */
GArray *cli_process_tree(GPid child);
/* Returns the CPU time of that tree, including the children that its members have reaped. */
double cli_process_tree_seconds(GPid child);
