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

/* For a frame that has not been seen: it has called something, and only its sp and fp are known. */
struct js_description js_describe_site(struct js_runtime *runtime, struct js_site *site,
                                       struct js_arena *arena);

/* Adds to the set NAMES the classes that it mentions. */
void js_description_classes(const struct js_description *description, GHashTable *names);

/* Appends bytes that are equal for equal descriptions, also across looks at the target. */
void js_description_fingerprint(const struct js_description *description, GString *out);
/* Only the part of them that can differ between frames at one site. */
void js_description_places(const struct js_description *description, GString *out);
