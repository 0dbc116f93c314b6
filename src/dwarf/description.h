/*
 * Reduces a frame's scopes and variables to what DWARF can express, so that a debugger can evaluate
 * them by itself.
 */
#pragma once

#include "model/value.h"

/*
 * Where a debugger finds one value. LOCATION is never JS_MERGED. If it is JS_ELIMINATED, MEMBERS
 * has a placement for each field or element.
 */
struct js_placement {
    struct js_location location;
    const struct js_placement *members;
    /*
     * A dead variable may be recovered from the frame's callers, which DWARF cannot reach. So its
     * value in the debugger only identifies it, and a pretty-printer asks the library for the rest.
     */
    bool is_dead;
    uint32_t index; /* of a variable, among those of all the site's scopes */
};

struct js_description {
    const struct js_site *site;
    const struct js_placement *placements; /* one for each variable of each scope, in order */
};

/* Whether all frames at FRAME's site have the same description. */
bool js_description_is_shared(struct js_runtime *runtime, const struct js_frame *frame);

struct js_description js_describe(struct js_runtime *runtime, const struct js_frame *frame,
                                  struct js_arena *arena);

/* Describes any frame that has made a call at SITE. Only its sp and fp are taken to be known. */
struct js_description js_describe_site(struct js_runtime *runtime, struct js_site *site,
                                       struct js_arena *arena);

/* Adds to the set NAMES the name of each class that DESCRIPTION mentions. */
void js_description_classes(const struct js_description *description, GHashTable *names);

/* Appends bytes that are equal for equal descriptions, even if their epochs differ. */
void js_description_fingerprint(const struct js_description *description, GString *out);
/* Appends only the part of the fingerprint that can differ between frames at one site. */
void js_description_location_key(const struct js_description *description, GString *out);
