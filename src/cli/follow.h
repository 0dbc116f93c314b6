/* For the commands that run until the JVM exits, the time is up or the user interrupts them. */
#pragma once

#include "cli/cli.h"

struct cli_run {
    jitscope_vm *vm; /* or nullptr */
    gint64 start;
    double seconds; /* 0 for no limit */
};

/* From here on SIGINT, SIGTERM and SIGHUP end the run, not the program. */
void cli_catch_interrupts(void);
bool cli_was_interrupted(void);
/* CHILD gets those that were or will be sent to us alone. A terminal sends its own to both. */
void cli_pass_on_interrupts(GPid child);

struct cli_run cli_begin_run(jitscope_vm *vm, double seconds);
double cli_seconds_so_far(const struct cli_run *run);
/* 0 once the run is over. */
double cli_seconds_left(const struct cli_run *run);

/* Waits between two rounds of work that BEGAN then, for long enough that the work stays cheap. */
void cli_sleep(const struct cli_run *run, gint64 began);

/* Returns 0 or the exit status. */
int cli_check_seconds(double seconds);
