/*
 * The symbol files that a debugger has loaded. They describe only what has been on a stack, since
 * all of a code cache would take seconds to write and to load.
 */
#pragma once

#include "model/runtime.h"

struct js_symbol_set;

struct js_symbol_set *js_symbol_set_create(struct js_runtime *runtime, const char *directory);
void js_symbol_set_destroy(struct js_symbol_set *set);

/*
 * THREADS have been walked. Sets each one's SYMBOLS_HASHES to a hash of the symbols that it needs.
 * Appends the paths of the files to unload and to load. FOCUS is the thread that may be stepped, or
 * nullptr.
 */
bool js_symbol_set_update(struct js_symbol_set *set, const GPtrArray *threads,
                          const struct jitscope_thread *focus, uint64_t *symbols_hashes,
                          GPtrArray *stale, GPtrArray *fresh, js_error **error);

/* The pc of FRAME's shadow, or 0 if its own pc describes it or it has no symbols yet. */
uint64_t js_symbol_set_shadow(struct js_symbol_set *set, const struct js_frame *frame);

static inline bool js_is_shadow(const struct js_arch *arch, uint64_t pc)
{
    return pc - arch->shadow_base < arch->shadow_base;
}
