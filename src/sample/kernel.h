/* Looks up the kernel's function names in /proc/kallsyms. */
#pragma once

#include <stdint.h>

struct js_kernel_symbols;

struct js_kernel_symbols *js_kernel_symbols_read(void);
void js_kernel_symbols_free(struct js_kernel_symbols *symbols);

/* Returns nullptr if the kernel hides its addresses from us. */
const char *js_kernel_function(struct js_kernel_symbols *symbols, uint64_t address);
