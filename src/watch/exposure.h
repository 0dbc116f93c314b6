/* Decides whether one compilation can reach a point without the interpreter, and where it shows. */
#pragma once

#include "hotspot/blob.h"
#include "watch/carriers.h"

enum { JS_MAX_WITNESSES = 3 };

struct js_exposure {
    bool may_reach;
    bool has_pruned_point; /* an uncommon trap lies on the way to a point */
    /*
     * The pcs of call instructions, exactly one of which runs each time that the code reaches a
     * point, before any variable or field has changed. The count is 0 if there is no such set.
     */
    uint64_t witnesses[JS_MAX_WITNESSES];
    size_t witness_count;
};

/* If CODE cannot be decoded, it may reach a point. */
struct js_exposure js_exposure_of(const struct js_points *points,
                                  const struct js_carriers *carriers, const struct hs_code *code);
