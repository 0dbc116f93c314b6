/* One run of `jitscope record`: the JVMs that it samples, and the files that it writes. */
#pragma once

#include "cli/cli.h"

struct cli_recording_options {
    char **paths;
    double seconds;
    int rate;
    gboolean wall, threads;
};

/* Both return the exit status. */
int cli_record_process(const char *pid, const struct cli_recording_options *options);
/* Samples each JVM among the program and its descendants. */
int cli_record_program(char **command, const struct cli_recording_options *options);

/* Where the profile goes without -o. The caller frees the result. */
char *cli_default_profile_path(void);
