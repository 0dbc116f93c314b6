/* What the HotSpot decoder has decoded in one epoch. The values live in that epoch's arena. */
#pragma once

#include <stdint.h>

#include "model/epoch.h"

struct hs_caches {
    GHashTable *symbols, *classes, *methods, *blobs; /* by address */
    GHashTable *class_names;                         /* in Java's form, by Symbol */
    GHashTable *pc_infos;                            /* by pc */
    GHashTable *approximate_sites;       /* by PcDesc or pc; by blob for hs_method_site() */
    GHashTable *interpreter_sites;       /* by bytecode pointer */
    GHashTable *variable_lists;          /* by js_method */
    GHashTable *complete_frame_branches; /* a set of branches where the frame is complete */
    GHashTable *flow_graphs;             /* by blob */

    /* The following caches are nullptr until first used. */
    GHashTable *class_index;                  /* by name */
    GHashTable *monitors;                     /* inflated monitors, by object */
    GHashTable *guests;                       /* Truffle's guest functions, by name */
    GArray *routines;                         /* the js_pc_range of each stub routine */
    const uint8_t *standard_opcodes;          /* see hs_standard_opcodes() */
    const struct hs_code *continuation_entry; /* Continuation.enterSpecial */

    struct hs_hit {
        const GHashTable *table;
        uint64_t key;
        gpointer value;
    } hits[256]; /* the latest results of hs_cache_lookup_hot() */
    /* Whether a garbage collection is in progress. */
    enum { HS_UNCHECKED, HS_NOT_COLLECTING, HS_COLLECTING } heap_state;
};

extern const struct js_cache_type hs_cache_type;
