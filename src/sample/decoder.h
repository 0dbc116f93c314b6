/* Decodes a batch of samples while the JVM runs, and shows only frames that it can vouch for. */
#pragma once

#include "sample/traces.h"

struct js_decoder {
    struct js_runtime *runtime;
    const struct js_sampling *sampling;
    struct js_naming naming;
    struct js_traces traces;
    GArray *trusted_depths; /* a guint for each trace: its trusted frames, or G_MAXUINT for all */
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

/* Restarts the epoch if its arena has grown too large. */
void js_decoder_limit_memory(struct js_decoder *decoder);

/* The values of the runtime's js_unloading_counters at one moment. */
struct js_unloading_counts {
    uint32_t counts[2];
};

struct js_unloading_counts js_read_unloading_counts(const struct js_decoder *decoder);
/* COUNTS must have been read before the batch's first sample was taken. */
enum js_decoding js_decode_batch(struct js_decoder *decoder, const struct js_batch *batch,
                                 struct js_unloading_counts counts);

/*
 * Appends the uint32_t locations of sample INDEX, innermost first. Returns false if the stack is
 * incomplete, in which case a label stands for the missing frames.
 */
bool js_decoded_stack(struct js_decoder *decoder, const struct js_batch *batch, guint index,
                      GArray *locations);
