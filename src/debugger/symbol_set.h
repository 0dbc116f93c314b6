/*
 * Maintains the symbol files that a debugger has loaded. They describe only code that has been on a
 * stack, since a whole code cache would take seconds to write and to load.
 */
#pragma once

#include "model/runtime.h"

struct js_symbol_set;

struct js_symbol_set *js_symbol_set_create(struct js_runtime *runtime, const char *directory);
void js_symbol_set_destroy(struct js_symbol_set *set);

/*
 * Writes the symbols that THREADS need, which must have been walked. Sets SYMBOLS_HASHES[i] to a
 * hash of the symbols of thread i. Appends the paths to unload to STALE, and those to load to
 * FRESH. FOCUS is the thread that the user may step, or nullptr.
 */
bool js_symbol_set_update(struct js_symbol_set *set, const GPtrArray *threads,
                          const struct jitscope_thread *focus, uint64_t *symbols_hashes,
                          GPtrArray *stale, GPtrArray *fresh, js_error **error);

/* Returns the pc of FRAME's shadow, or 0 if FRAME needs no shadow or has no symbols yet. */
uint64_t js_symbol_set_shadow(struct js_symbol_set *set, const struct js_frame *frame);

static inline bool js_is_shadow(const struct js_arch *arch, uint64_t pc)
{
    return pc - arch->shadow_base < arch->shadow_base;
}
