/* A frame's scopes and variables, reduced to what a debugger can evaluate by itself. */
#pragma once

#include "model/value.h"

/* The location is nowhere, a constant, a register, memory, or eliminated with its members here. */
struct js_placement {
    struct js_location location;
    const struct js_placement *members;
};

struct js_description {
    const struct js_site *site;
    const struct js_placement *placements; /* of each variable of each scope */
};

/* Whether all frames at FRAME's site have one description. */
bool js_description_is_shared(struct js_runtime *runtime, const struct js_frame *frame);

struct js_description js_describe(struct js_runtime *runtime, const struct js_frame *frame,
                                  struct js_arena *arena);

/* Appends bytes that are equal for equal descriptions, also across looks at the target. */
void js_description_fingerprint(const struct js_description *description, GString *out);
