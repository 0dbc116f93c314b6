#pragma once

#include "base/error.h"

/* Opens PATH for reading only if it is a regular file, so that a FIFO or device is never touched.
 */
int js_open_regular(const char *path, js_error **error);

/* Replaces PATH atomically: a failure leaves the old file whole, and a link is not followed. */
bool js_replace_file(const char *path, const char *contents, size_t size, js_error **error);
