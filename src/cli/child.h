/* Programs that a command starts. They share its terminal, and no shell comes between. */
#pragma once

#include <glib.h>

/* Returns its pid, or says why not and returns 0. With QUIET, its output goes to standard error. */
GPid cli_spawn(const char *const *command, bool quiet);
/* It can still be waited for. */
bool cli_has_exited(GPid child);
/* Returns whether it succeeded, and says so if not. */
bool cli_await(GPid child, const char *name);
