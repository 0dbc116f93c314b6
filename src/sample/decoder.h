/* Turns a batch of samples into stacks that were true when they were taken. */
#pragma once

#include "sample/traces.h"

struct js_decoder {
    struct js_runtime *runtime;
    const struct js_sampling *sampling;
    struct js_naming naming;
    struct js_traces traces;
    GArray *trusted_depths; /* a guint for each trace; G_MAXUINT if all of it is trusted */
    gint64 now, refreshed_at, restarted_at;
};

enum js_decoding {
    JS_DECODED,
    JS_DECODED_IN_DOUBT, /* code may have been replaced meanwhile, so stacks may be cut short */
    JS_NOT_DECODED,
};

void js_decoder_init(struct js_decoder *decoder, struct js_walker *walker,
                     const struct js_sampling *sampling, struct js_profile *profile);
void js_decoder_clear(struct js_decoder *decoder);

/* Forgets all that was decoded, if that has grown large. */
void js_decoder_bound_memory(struct js_decoder *decoder);

/* The runtime's js_unloading_counters at one moment. */
struct js_unloading_counts {
    uint32_t counts[2];
};

struct js_unloading_counts js_read_unloading_counts(const struct js_decoder *decoder);
/* COUNTS was read before the batch's first sample was taken. */
enum js_decoding js_decode_batch(struct js_decoder *decoder, const struct js_batch *batch,
                                 struct js_unloading_counts counts);

/* Appends the uint32_t locations of a sample, innermost first. False if one is a label. */
bool js_decoded_stack(struct js_decoder *decoder, const struct js_batch *batch, guint index,
                      GArray *locations);
