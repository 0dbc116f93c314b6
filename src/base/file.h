/* Opens input files safely, and replaces output files atomically. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/*
 * Opens PATH to read, or returns -1. Paths come from the target, so this never opens a device and
 * never blocks on a FIFO.
 */
int js_open_regular(const char *path, js_error **error);

/*
 * An output file is written under a temporary name, and renamed to PATH once it is complete. A
 * symbolic link at PATH is replaced, not followed.
 */
struct js_output {
    FILE *file;
    char *path, *temporary;
};

bool js_output_open(struct js_output *output, const char *path, js_error **error);
/* Renames the file to its path, unless a write has failed or *ERROR is set already. */
bool js_output_commit(struct js_output *output, js_error **error);
/* Frees OUTPUT's members, and deletes the file if it was not committed. */
void js_output_clear(struct js_output *output);

typedef struct js_output js_output;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(js_output, js_output_clear)

bool js_replace_file(const char *path, const char *contents, size_t size, js_error **error);
