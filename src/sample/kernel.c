#include "sample/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "target/functions.h"

struct js_kernel_symbols {
    struct js_function_table table;
    struct js_arena names;
};

struct js_kernel_symbols *js_kernel_symbols_read(void)
{
    struct js_kernel_symbols *symbols = g_new0(struct js_kernel_symbols, 1);
    js_function_table_init(&symbols->table);
    FILE *file = fopen("/proc/kallsyms", "re");
    for (char line[1024]; file && fgets(line, sizeof line, file);) {
        char *rest;
        struct js_native_function function = {strtoull(line, &rest, 16), UINT32_MAX, nullptr};
        if (!function.start || strlen(rest) < sizeof " t " || !strchr("tTwW", rest[1]))
            continue;
        rest += strlen(" t ");
        function.name = js_arena_string(&symbols->names, strsep(&rest, "\t\n"));
        g_array_append_val(symbols->table.functions, function);
    }
    if (file)
        fclose(file);
    js_function_table_sort(&symbols->table);
    return symbols;
}

void js_kernel_symbols_free(struct js_kernel_symbols *symbols)
{
    js_function_table_clear(&symbols->table);
    js_arena_clear(&symbols->names);
    g_free(symbols);
}

const char *js_kernel_function(struct js_kernel_symbols *symbols, uint64_t address)
{
    const struct js_native_function *function = js_function_at(&symbols->table, address);
    return function ? function->name : nullptr;
}
