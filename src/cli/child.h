/* Programs that a command starts. They share its terminal, and no shell comes between. */
#pragma once

#include <glib.h>

constexpr int EXIT_BY_SIGNAL = 128;

/* Returns its pid, or says why not and returns 0. With QUIET, its output goes to standard error. */
GPid cli_spawn(const char *const *command, bool quiet);
/* It can still be waited for. */
bool cli_has_exited(GPid child);
/* Returns its exit status as a shell would give it, and says so unless that is 0 or Ctrl-C's. */
int cli_await(GPid child, const char *name);

/* The GPids of CHILD and of all its descendants. */
GArray *cli_family_of(GPid child);
/* The CPU time of those, and of all that they have waited for. */
double cli_family_seconds(GPid child);
