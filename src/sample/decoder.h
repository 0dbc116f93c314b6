/* Decodes a batch of samples while the JVM runs, and shows only frames that it can vouch for. */
#pragma once

#include "sample/traces.h"

struct js_decoder {
    struct js_runtime *runtime;
    struct js_unloading *unloading;
    struct js_sightings *sightings;
    struct js_naming naming;
    struct js_traces traces;
    GArray *trusted_depths; /* a guint for each trace: its trusted frames, or G_MAXUINT for all */
    gint64 now, refreshed_at, restarted_at;
};

enum js_decoding {
    JS_DECODED,
    JS_DECODED_IN_PART,  /* code may have been replaced meanwhile, so stacks are cut short */
    JS_DECODED_IN_DOUBT, /* the same, and the samples that are still to come cannot be checked */
    JS_NOT_DECODED,
};

void js_decoder_init(struct js_decoder *decoder, struct js_walker *walker,
                     struct js_live_stacks *stacks, struct js_profile *profile);
void js_decoder_clear(struct js_decoder *decoder);

/* Restarts the epoch if its arena has grown too large. */
void js_decoder_limit_memory(struct js_decoder *decoder);

enum js_decoding js_decode_batch(struct js_decoder *decoder, const struct js_batch *batch);

/*
 * Appends the uint32_t locations of sample INDEX, innermost first. Returns false if the stack is
 * incomplete, in which case a label stands for the missing frames.
 */
bool js_decoded_stack(struct js_decoder *decoder, const struct js_batch *batch, guint index,
                      GArray *locations);
