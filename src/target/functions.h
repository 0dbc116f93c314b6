/* A table of functions, searched by address. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct js_function {
    uint64_t start, size;
    const char *name;
};

void js_sort_functions(GArray *functions);
/* NULL if none holds ADDRESS. */
const char *js_function_name(const GArray *functions, uint64_t address);
