/*
 * The JVM runs while we decode, and the epoch caches the code and methods of earlier samples. So a
 * batch is accepted only once each record (js_code or js_method) that it used has been revalidated.
 * If any is stale, the epoch is restarted and the batch is walked again.
 *
 * The code at an address may have replaced the code that the sample ran. So a record is trusted
 * only if the VM's counters show that nothing was freed from the sample to the record's first
 * sighting.
 *
 * A stripped VM hides those counters. Code and methods are freed in bulk, so there we assume reuse
 * if any that recent batches used have been freed.
 */
#include "sample/decoder.h"

#include "code/code_list.h"
#include "target/module.h"

enum {
    MAX_EPOCH_SIZE = 32 << 20,
    REFRESH_PERIOD = G_TIME_SPAN_SECOND,
    MAX_BATCH_AGE = G_TIME_SPAN_SECOND,
    /* A batch may have a single sample, so the records of several batches are accumulated. */
    MAX_EARLIER_RECORDS = 200,
};

/* For a VM with no counters: the js_codes and js_methods that recent batches have revalidated. */
struct history {
    GHashTable *earlier_codes, *earlier_methods;
};

static void init_history(void *history)
{
    *(struct history *)history =
        (struct history){g_hash_table_new(nullptr, nullptr), g_hash_table_new(nullptr, nullptr)};
}

static void clear_history(void *data)
{
    struct history *history = data;
    g_hash_table_unref(history->earlier_codes);
    g_hash_table_unref(history->earlier_methods);
}

static struct history *history(const struct js_decoder *decoder)
{
    static const struct js_cache_type type = {sizeof(struct history), init_history, clear_history};
    return js_epoch_cache(decoder->runtime->epoch, &type);
}

void js_decoder_init(struct js_decoder *decoder, struct js_walker *walker,
                     struct js_live_stacks *stacks, struct js_profile *profile)
{
    *decoder = (struct js_decoder){
        .runtime = walker->runtime,
        .unloading = &stacks->unloading,
        .sightings = stacks->sightings,
        .trusted_depths = g_array_new(false, false, sizeof(guint)),
    };
    js_naming_init(&decoder->naming, walker->runtime, profile);
    js_traces_init(&decoder->traces, walker, &decoder->naming);
}

void js_decoder_clear(struct js_decoder *decoder)
{
    js_traces_clear(&decoder->traces);
    js_naming_clear(&decoder->naming);
    g_array_unref(decoder->trusted_depths);
}

static void drop_earlier(struct js_decoder *decoder)
{
    g_hash_table_remove_all(history(decoder)->earlier_codes);
    g_hash_table_remove_all(history(decoder)->earlier_methods);
}

static void restart_epoch(struct js_decoder *decoder)
{
    decoder->restarted_at = decoder->now;
    js_epoch_restart(decoder->runtime->epoch);
}

void js_decoder_limit_memory(struct js_decoder *decoder)
{
    if (decoder->runtime->epoch->arena.total > MAX_EPOCH_SIZE)
        restart_epoch(decoder);
}

/* Rereads the mappings, since the JVM may have loaded or unloaded a library. */
static void refresh_mappings(struct js_decoder *decoder)
{
    decoder->refreshed_at = decoder->now;
    if (js_target_remap(decoder->runtime->target) || decoder->traces.has_unknown_code)
        js_naming_drop_native_names(&decoder->naming);
}

static GPtrArray *members_of(GHashTable *set)
{
    GPtrArray *members = g_ptr_array_sized_new(g_hash_table_size(set));
    GHashTableIter iterator;
    gpointer member;
    for (g_hash_table_iter_init(&iterator, set);
         g_hash_table_iter_next(&iterator, &member, nullptr);)
        g_ptr_array_add(members, member);
    return members;
}

static GPtrArray *union_of(GHashTable *one, GHashTable *other)
{
    GPtrArray *members = members_of(one);
    GHashTableIter iterator;
    gpointer member;
    for (g_hash_table_iter_init(&iterator, other);
         g_hash_table_iter_next(&iterator, &member, nullptr);) {
        if (!g_hash_table_contains(one, member))
            g_ptr_array_add(members, member);
    }
    return members;
}

static guint count_among(const GPtrArray *records, GHashTable *earlier)
{
    guint count = 0;
    for (guint i = 0; i < records->len; i++)
        count += g_hash_table_contains(earlier, records->pdata[i]);
    return count;
}

/* Adds to SET those MEMBERS that are in FILTER, or all of them if FILTER is nullptr. */
static void add_members(GHashTable *set, const GPtrArray *members, GHashTable *filter)
{
    for (guint i = 0; i < members->len; i++) {
        if (!filter || g_hash_table_contains(filter, members->pdata[i]))
            g_hash_table_add(set, members->pdata[i]);
    }
}

/*
 * Cuts each trace at its first frame whose code or method is not in TRUSTED. An nmethod or Method
 * may have been freed and its address reused, and we cannot tell which one the sample ran.
 */
static void cut_traces(struct js_decoder *decoder, GHashTable *trusted, bool is_in_doubt)
{
    for (guint i = 0; i < decoder->trusted_depths->len; i++) {
        const struct js_trace *trace = js_trace_at(&decoder->traces, i);
        const struct js_traced_frame *frames = js_frames_of(&decoder->traces, trace);
        guint depth = 0;
        while (depth < trace->depth &&
               (!frames[depth].record || g_hash_table_contains(trusted, frames[depth].record)))
            depth++;
        /* A retry of a broken walk may get further through replaced code, so cap its depth too. */
        guint *trusted_depth = &g_array_index(decoder->trusted_depths, guint, i);
        if (depth < trace->depth || (is_in_doubt && trace->label))
            *trusted_depth = MIN(*trusted_depth, depth);
    }
}

/*
 * Revalidates the records that this batch and recent ones used, and cuts the traces that may have
 * run replaced code. Returns whether all the records are still valid.
 */
static bool revalidate_without_counters(struct js_decoder *decoder, const struct js_batch *batch,
                                        enum js_decoding *decoding)
{
    bool is_late = g_get_monotonic_time() - batch->since > MAX_BATCH_AGE;
    GHashTable *earlier_codes = history(decoder)->earlier_codes;
    GHashTable *earlier_methods = history(decoder)->earlier_methods;
    g_autoptr(GPtrArray) codes = union_of(decoder->traces.codes, earlier_codes);
    g_autoptr(GPtrArray) methods = union_of(decoder->traces.methods, earlier_methods);
    bool all_valid = js_code_revalidate(decoder->runtime, codes, methods);
    if (!is_late && all_valid)
        return true;
    bool earlier_was_freed =
        count_among(codes, earlier_codes) < g_hash_table_size(earlier_codes) ||
        count_among(methods, earlier_methods) < g_hash_table_size(earlier_methods);
    bool is_in_doubt = is_late || earlier_was_freed;
    g_autoptr(GHashTable) trusted = g_hash_table_new(nullptr, nullptr);
    add_members(trusted, codes, is_in_doubt ? earlier_codes : nullptr);
    add_members(trusted, methods, is_in_doubt ? earlier_methods : nullptr);
    cut_traces(decoder, trusted, is_in_doubt);
    *decoding = is_in_doubt ? JS_DECODED_IN_DOUBT : *decoding;
    return all_valid;
}

static void add_to_set(gpointer member, gpointer, gpointer set)
{
    g_hash_table_add(set, member);
}

static void add_to_earlier(struct js_decoder *decoder)
{
    if (g_hash_table_size(history(decoder)->earlier_codes) +
            g_hash_table_size(history(decoder)->earlier_methods) >
        MAX_EARLIER_RECORDS)
        drop_earlier(decoder);
    g_hash_table_foreach(decoder->traces.codes, add_to_set, history(decoder)->earlier_codes);
    g_hash_table_foreach(decoder->traces.methods, add_to_set, history(decoder)->earlier_methods);
}

/*
 * Whether FRAME's record may have replaced the one that was running at the steps RAN. The record
 * was read by the steps TRACED, and may have been sighted sooner.
 */
static bool may_be_successor(const struct js_decoder *decoder, const struct js_traced_frame *frame,
                             struct js_unloading_steps ran, struct js_unloading_steps traced)
{
    const struct js_sampling *sampling = decoder->unloading->sampling;
    bool is_method = frame->is_interpreted;
    if (!frame->record || !js_may_free(decoder->unloading, is_method, ran, traced))
        return false;
    struct js_identity identity = is_method ? sampling->identify_method(frame->record)
                                            : sampling->identify_code(frame->record);
    return js_may_free(decoder->unloading, is_method, ran,
                       js_sight(decoder->sightings, identity, traced));
}

/* Returns the depth at which trace INDEX must be cut, or G_MAXUINT. */
static guint prove_trace(const struct js_decoder *decoder, guint index, gint64 sampled_at)
{
    const struct js_trace *trace = js_trace_at(&decoder->traces, index);
    const struct js_traced_frame *frames = js_frames_of(&decoder->traces, trace);
    struct js_unloading_steps ran = js_steps_before(decoder->unloading, sampled_at);
    struct js_unloading_steps traced = js_steps_after(decoder->unloading, trace->traced_at);
    for (guint i = 0; !js_are_same_steps(ran, traced) && i < trace->depth; i++) {
        if (may_be_successor(decoder, &frames[i], ran, traced))
            return i;
    }
    return G_MAXUINT;
}

/* Notes a sighting of each record that the batch used, and returns whether all are still valid. */
static bool sight_and_revalidate(struct js_decoder *decoder)
{
    const struct js_sampling *sampling = decoder->unloading->sampling;
    struct js_unloading_steps now = js_steps_now(decoder->unloading);
    g_autoptr(GPtrArray) codes = members_of(decoder->traces.codes);
    g_autoptr(GPtrArray) methods = members_of(decoder->traces.methods);
    bool all_valid = js_code_revalidate(decoder->runtime, codes, methods);
    for (guint i = 0; i < codes->len; i++)
        js_sight(decoder->sightings, sampling->identify_code(codes->pdata[i]), now);
    for (guint i = 0; i < methods->len; i++)
        js_sight(decoder->sightings, sampling->identify_method(methods->pdata[i]), now);
    return all_valid;
}

static enum js_decoding prove_batch(struct js_decoder *decoder, const struct js_batch *batch)
{
    enum js_decoding decoding = JS_DECODED;
    for (guint i = 0; i < batch->samples->len; i++) {
        guint depth =
            prove_trace(decoder, i, g_array_index(batch->samples, struct js_sample, i).time);
        g_array_index(decoder->trusted_depths, guint, i) = depth;
        decoding = depth == G_MAXUINT ? decoding : JS_DECODED_IN_PART;
    }
    return decoding;
}

enum js_decoding js_decode_batch(struct js_decoder *decoder, const struct js_batch *batch)
{
    enum { TRIES = 4 };
    const struct js_traces *traces = &decoder->traces;
    decoder->now = g_get_monotonic_time();
    if (decoder->now - decoder->refreshed_at > REFRESH_PERIOD)
        refresh_mappings(decoder);
    g_array_set_size(decoder->trusted_depths, batch->samples->len);
    memset(decoder->trusted_depths->data, UINT8_MAX, batch->samples->len * sizeof(guint));
    bool has_counters = decoder->unloading->sampling->counter_count;
    enum js_decoding decoding = JS_DECODED;
    for (int left = TRIES; left--;) {
        js_trace_batch(&decoder->traces, batch);
        if (traces->has_unknown_code && decoder->refreshed_at != decoder->now) {
            refresh_mappings(decoder);
            continue;
        }
        if (js_process_has_ended(decoder->runtime->target))
            break;
        bool may_have_stale_methods =
            traces->broke_in_interpreter && decoder->now - decoder->restarted_at > REFRESH_PERIOD;
        bool all_valid = has_counters ? sight_and_revalidate(decoder)
                                      : revalidate_without_counters(decoder, batch, &decoding);
        if (all_valid && !may_have_stale_methods) {
            if (has_counters)
                return prove_batch(decoder, batch);
            add_to_earlier(decoder);
            return decoding;
        }
        restart_epoch(decoder);
    }
    return JS_NOT_DECODED;
}

bool js_decoded_stack(struct js_decoder *decoder, const struct js_batch *batch, guint index,
                      GArray *locations)
{
    const struct js_sample *sample = &g_array_index(batch->samples, struct js_sample, index);
    const struct js_trace *trace = js_trace_at(&decoder->traces, index);
    const struct js_traced_frame *frames = js_frames_of(&decoder->traces, trace);
    guint depth = MIN(trace->depth, g_array_index(decoder->trusted_depths, guint, index));
    const char *label = depth < trace->depth ? "[replaced code]" : trace->label;
    guint first = locations->len;
    g_array_set_size(locations, first + sample->kernel_depth + depth + (label != nullptr));
    uint32_t *next = &g_array_index(locations, uint32_t, first);
    for (size_t i = 0; i < sample->kernel_depth; i++)
        *next++ = js_name_kernel_frame(&decoder->naming, sample->kernel_pcs[i] - (i > 0));
    for (guint i = 0; i < depth; i++)
        *next++ = frames[i].location;
    if (label)
        *next = js_name_label(&decoder->naming, label);
    return !label && !trace->has_gap;
}
