/* A table of native functions, by address. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct js_native_function {
    uint64_t start, size;
    const char *name;
};

struct js_function_table {
    GArray *functions; /* to which its owner appends, before the first search */
    unsigned searches;
};

void js_function_table_init(struct js_function_table *table);
void js_function_table_clear(struct js_function_table *table);

/* nullptr if no function holds ADDRESS. */
const struct js_native_function *js_function_at(struct js_function_table *table, uint64_t address);
