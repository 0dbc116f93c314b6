/*
 * Debian's libunwind reads only .eh_frame, and only from the target's memory. So a module's
 * .debug_frame is rewritten in that form, and given addresses at which the target has nothing.
 */
#pragma once

#include "target/module.h"

struct js_debug_frame {
    uint64_t start;    /* the made-up address of its bytes */
    GByteArray *bytes; /* the entries, then a table of them as in .eh_frame_hdr */
    uint64_t table;    /* its functions are relative to the module's bias, its entries to START */
    size_t count;
    const struct js_module *module;
};

/* FRAMES holds those that have been loaded. The count is 0 if MODULE has none. */
const struct js_debug_frame *js_debug_frame_of(GPtrArray *frames, struct js_target *target,
                                               const struct js_module *module);
void js_debug_frame_free(gpointer frame);

/* False if ADDRESS is in none of FRAMES. */
bool js_debug_frame_word(const GPtrArray *frames, uint64_t address, uint64_t *word);
