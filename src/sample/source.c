#include "sample/source.h"

void js_batch_init(struct js_batch *batch)
{
    *batch = (struct js_batch){
        .samples = g_array_new(false, false, sizeof(struct js_sample)),
        .missed = g_array_new(false, false, sizeof(struct js_missed_time)),
    };
    js_batch_reset(batch);
}

void js_batch_reset(struct js_batch *batch)
{
    js_arena_reset(&batch->memory);
    *batch = (struct js_batch){.samples = g_array_set_size(batch->samples, 0),
                               .missed = g_array_set_size(batch->missed, 0),
                               .memory = batch->memory,
                               .loss = "[lost]",
                               .since = g_get_monotonic_time()};
}

void js_batch_clear(struct js_batch *batch)
{
    g_array_unref(batch->samples);
    g_array_unref(batch->missed);
    js_arena_clear(&batch->memory);
}
