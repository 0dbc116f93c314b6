/* Takes batches of samples, and counts their stacks. */
#include "sample/recorder.h"

#include "sample/decoder.h"
#include "sample/thread_names.h"

enum {
    SHORTEST_BATCH = 5 * G_TIME_SPAN_MILLISECOND,
    LONGEST_BATCH = 100 * G_TIME_SPAN_MILLISECOND,
    /* The batch in which the JVM exits is lost, so a batch is a small part of the time so far. */
    BATCHES_SO_FAR = 50,
    NAME_PERIOD = G_TIME_SPAN_SECOND,
    IDLE_TIME = 10 * G_TIME_SPAN_SECOND,
};

struct sampled_thread {
    GArray *stack; /* the locations of its last sample */
    bool is_broken;
    uint32_t label;
    gint64 named_at, sampled_at;
};

struct js_recorder {
    struct js_target *target;
    struct js_profile *profile;
    struct js_source *source;
    struct js_batch batch;
    struct js_decoder decoder;
    struct js_thread_names thread_names;
    bool splits_by_thread;
    GHashTable *threads;
    gint64 start, now, tidied_at;
};

static void free_thread(gpointer thread)
{
    g_array_unref(((struct sampled_thread *)thread)->stack);
    g_free(thread);
}

static gboolean drop_if_idle(gpointer tid, gpointer thread, gpointer context)
{
    const struct js_recorder *recorder = context;
    bool is_idle = recorder->now - ((struct sampled_thread *)thread)->sampled_at > IDLE_TIME;
    if (is_idle)
        g_hash_table_remove(recorder->batch.stack_ends, tid);
    return is_idle;
}

static struct sampled_thread *thread_for(struct js_recorder *recorder, int tid)
{
    struct sampled_thread *thread = g_hash_table_lookup(recorder->threads, js_key(tid));
    if (!thread) {
        thread = g_new0(struct sampled_thread, 1);
        thread->stack = g_array_sized_new(false, false, sizeof(uint32_t), 1);
        g_hash_table_insert(recorder->threads, js_key(tid), thread);
    }
    thread->sampled_at = recorder->now;
    return thread;
}

static uint32_t label_of(struct js_recorder *recorder, int tid, struct sampled_thread *thread)
{
    if (thread->named_at && recorder->now - thread->named_at < NAME_PERIOD)
        return thread->label;
    g_autofree char *label = js_thread_label(&recorder->thread_names, tid);
    if (!label && !thread->named_at)
        label = g_strdup_printf("[tid=%d]", tid);
    thread->named_at = recorder->now;
    return label ? thread->label = js_name_label(&recorder->decoder.naming, label) : thread->label;
}

static void take_stack(struct js_recorder *recorder, guint index, int tid,
                       struct sampled_thread *thread)
{
    const struct js_traces *traces = &recorder->decoder.traces;
    thread->is_broken = !js_decoded_stack(&recorder->decoder, &recorder->batch, index,
                                          g_array_set_size(thread->stack, 0));
    uint64_t end = thread->is_broken ? 0 : js_stack_end(traces, js_trace_at(traces, index));
    g_hash_table_insert(recorder->batch.stack_ends, js_key(tid), js_key(end));
    if (recorder->splits_by_thread) {
        uint32_t label = label_of(recorder, tid, thread);
        g_array_append_val(thread->stack, label);
    }
}

static void count_batch(struct js_recorder *recorder)
{
    const GArray *samples = recorder->batch.samples;
    for (guint i = 0; i < samples->len; i++) {
        const struct js_sample *sample = &g_array_index(samples, struct js_sample, i);
        struct sampled_thread *thread = thread_for(recorder, sample->tid);
        if (!sample->is_repeat)
            take_stack(recorder, i, sample->tid, thread);
        if (!thread->stack->len) {
            recorder->profile->lost++;
            continue;
        }
        js_tally_add(recorder->profile->stacks, (const uint32_t *)thread->stack->data,
                     thread->stack->len, 1);
        recorder->profile->samples++;
        recorder->profile->broken += thread->is_broken;
    }
    js_thread_names_forget(&recorder->thread_names);
}

static void process_batch(struct js_recorder *recorder)
{
    enum js_decoding decoding = js_decode_batch(&recorder->decoder, &recorder->batch);
    if (decoding == JS_NOT_DECODED)
        recorder->profile->lost += recorder->batch.samples->len;
    else
        count_batch(recorder);
    if (decoding != JS_DECODED)
        recorder->source->restart(recorder->source, &recorder->batch);
    if (recorder->now - recorder->tidied_at > IDLE_TIME) {
        recorder->tidied_at = recorder->now;
        g_hash_table_foreach_remove(recorder->threads, drop_if_idle, recorder);
    }
}

bool js_recorder_step(struct js_recorder *recorder, gint64 most, js_error **error)
{
    struct js_batch *batch = &recorder->batch;
    gint64 now = g_get_monotonic_time();
    gint64 length = CLAMP((now - recorder->start) / BATCHES_SO_FAR, SHORTEST_BATCH, LONGEST_BATCH);
    recorder->source->take(recorder->source, batch, now + MIN(length, most), error);
    recorder->now = g_get_monotonic_time();
    recorder->profile->duration = (recorder->now - recorder->start) * 1000;
    if (batch->samples->len)
        process_batch(recorder);
    recorder->profile->lost += batch->lost;
    batch->lost = 0;
    g_array_set_size(batch->samples, 0);
    js_arena_reset(&batch->memory);
    if (js_process_has_ended(recorder->target))
        js_error_clear(error);
    return !*error;
}

struct js_recorder *js_recorder_create(struct js_walker *walker, struct js_profile *profile,
                                       bool splits_by_thread, js_error **error)
{
    struct js_target *target = walker->runtime->target;
    struct js_source *source = profile->is_wall
                                   ? js_wall_source_open(target, profile->period)
                                   : js_cpu_source_open(target, profile->period, error);
    if (!source)
        return nullptr;
    struct js_recorder *recorder = g_new(struct js_recorder, 1);
    *recorder = (struct js_recorder){
        .target = target,
        .profile = profile,
        .source = source,
        .batch.samples = g_array_new(false, false, sizeof(struct js_sample)),
        .batch.stack_ends = g_hash_table_new(nullptr, nullptr),
        .thread_names = {.runtime = walker->runtime},
        .splits_by_thread = splits_by_thread,
        .threads = g_hash_table_new_full(nullptr, nullptr, nullptr, free_thread),
        .start = g_get_monotonic_time(),
    };
    js_decoder_init(&recorder->decoder, walker, profile);
    profile->pid = target->pid;
    profile->start = g_get_real_time() * 1000;
    return recorder;
}

void js_recorder_destroy(struct js_recorder *recorder)
{
    recorder->source->destroy(recorder->source);
    js_decoder_clear(&recorder->decoder);
    js_arena_clear(&recorder->batch.memory);
    g_array_unref(recorder->batch.samples);
    g_hash_table_unref(recorder->batch.stack_ends);
    g_hash_table_unref(recorder->threads);
    g_free(recorder);
}
