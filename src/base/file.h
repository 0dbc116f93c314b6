#pragma once

#include <stdio.h>

#include "base/error.h"

/* Paths come from the target, so this never opens a device and never blocks on a FIFO. */
int js_open_regular(const char *path, js_error **error);

/* A file that takes its path only once it is whole. A link at that path is replaced, not followed.
 */
struct js_output {
    FILE *file;
    char *path, *temporary;
};

bool js_output_open(struct js_output *output, const char *path, js_error **error);
/* Puts the file in place, unless a write has failed or there is an error already. */
bool js_output_commit(struct js_output *output, js_error **error);
/* Deletes the file if it is not in place. */
void js_output_clear(struct js_output *output);

typedef struct js_output js_output;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(js_output, js_output_clear)

bool js_replace_file(const char *path, const char *contents, size_t size, js_error **error);
