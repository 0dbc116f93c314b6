/* A table of native functions, by address. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct js_native_function {
    uint64_t start, size;
    const char *name;
};

struct js_function_table {
    GArray *functions; /* of js_native_function; the owner fills it before the first search */
    unsigned searches;
    bool is_sorted;
};

void js_function_table_init(struct js_function_table *table);
void js_function_table_clear(struct js_function_table *table);

/* For an owner that expects many searches. Otherwise a search sorts the table once that pays. */
void js_function_table_sort(struct js_function_table *table);

/* Returns nullptr if no function contains ADDRESS. */
const struct js_native_function *js_function_at(struct js_function_table *table, uint64_t address);
