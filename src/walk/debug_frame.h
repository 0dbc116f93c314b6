/*
 * Debian's libunwind reads only .eh_frame, and only from the target's memory. So a module's
 * .debug_frame is rewritten in that form, and given addresses at which the target has nothing.
 */
#pragma once

#include "target/module.h"

struct js_debug_frame {
    uint64_t start;    /* the made-up address of BYTES */
    GByteArray *bytes; /* the CIEs and FDEs, then a search table as in .eh_frame_hdr */
    /* The table's address. Its rows count functions from the module's bias, and FDEs from START. */
    uint64_t table;
    size_t count; /* of rows */
    const struct js_module *module;
};

/*
 * Returns MODULE's js_debug_frame from the cache FRAMES, and loads it on first use. Its count is 0
 * if MODULE has no .debug_frame.
 */
const struct js_debug_frame *js_debug_frame_of(GPtrArray *frames, struct js_target *target,
                                               const struct js_module *module);
void js_debug_frame_free(gpointer frame);

/* Reads a word at a made-up ADDRESS. Returns false if ADDRESS is in none of FRAMES. */
bool js_debug_frame_word(const GPtrArray *frames, uint64_t address, uint64_t *word);
