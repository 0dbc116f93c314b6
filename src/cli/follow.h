/*
 * Timing and signals for commands that run until the JVM exits, time is up or the user interrupts.
 */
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
/*
 * Forwards to CHILD the signals that were or will be sent to us alone. A signal from the terminal
 * reaches both processes, so it is not forwarded.
 */
void cli_pass_on_interrupts(GPid child);

struct cli_run cli_begin_run(jitscope_vm *vm, double seconds);
double cli_seconds_so_far(const struct cli_run *run);
/* Returns 0 once the run is over. */
double cli_seconds_left(const struct cli_run *run);

/* Sleeps after a round of work that started at BEGAN, long enough to keep our CPU use low. */
void cli_sleep(const struct cli_run *run, gint64 began);

/* Checks the value of -d. Returns 0 or the exit status. */
int cli_check_seconds(double seconds);
