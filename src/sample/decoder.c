/*
 * The JVM runs on, and what was decoded for earlier samples is kept. So a batch counts only once
 * the code and methods that it used are confirmed to be there still. If any is not, all is
 * forgotten and the batch is traced again.
 *
 * What a batch meets for the first time could be the successor of what its sample ran. The VM's
 * counts of the passes that free code prove that it is not. If they have changed, only what was
 * proved before is trusted. A stripped VM hides them, and an old one does not count the unloading
 * of classes. There the sign is that some of the last batches' code or methods have gone, since
 * both are freed in bulk.
 */
#include "sample/decoder.h"

#include "code/code_list.h"
#include "target/module.h"

enum {
    LARGEST_EPOCH = 32 << 20,
    REFRESH_PERIOD = G_TIME_SPAN_SECOND,
    LONGEST_WAIT = G_TIME_SPAN_SECOND,
    ENOUGH_EARLIER = 200, /* a batch may have a single sample, so those of several add up */
};

/* Sets of the js_codes and js_methods that the samples of this epoch have used. */
struct history {
    GHashTable *proved;                          /* were there before the current batch's samples */
    GHashTable *earlier_codes, *earlier_methods; /* were revalidated by the last batches */
};

static void init_history(void *history)
{
    *(struct history *)history =
        (struct history){g_hash_table_new(nullptr, nullptr), g_hash_table_new(nullptr, nullptr),
                         g_hash_table_new(nullptr, nullptr)};
}

static void clear_history(void *data)
{
    struct history *history = data;
    g_hash_table_unref(history->proved);
    g_hash_table_unref(history->earlier_codes);
    g_hash_table_unref(history->earlier_methods);
}

static struct history *history(const struct js_decoder *decoder)
{
    static const struct js_cache_type type = {sizeof(struct history), init_history, clear_history};
    return js_epoch_cache(decoder->runtime->epoch, &type);
}

void js_decoder_init(struct js_decoder *decoder, struct js_walker *walker,
                     const struct js_sampling *sampling, struct js_profile *profile)
{
    *decoder = (struct js_decoder){
        .runtime = walker->runtime,
        .sampling = sampling,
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

void js_decoder_bound_memory(struct js_decoder *decoder)
{
    if (decoder->runtime->epoch->arena.total > LARGEST_EPOCH)
        restart_epoch(decoder);
}

/* Libraries come and go. */
static void refresh(struct js_decoder *decoder)
{
    decoder->refreshed_at = decoder->now;
    if (js_target_remap(decoder->runtime->target) || decoder->traces.has_unknown_code)
        js_naming_drop_native_names(&decoder->naming);
}

static GPtrArray *members_of_either(GHashTable *one, GHashTable *other)
{
    GPtrArray *members = g_ptr_array_sized_new(g_hash_table_size(one) + g_hash_table_size(other));
    GHashTableIter iterator;
    gpointer member;
    for (g_hash_table_iter_init(&iterator, one);
         g_hash_table_iter_next(&iterator, &member, nullptr);)
        g_ptr_array_add(members, member);
    for (g_hash_table_iter_init(&iterator, other);
         g_hash_table_iter_next(&iterator, &member, nullptr);) {
        if (!g_hash_table_contains(one, member))
            g_ptr_array_add(members, member);
    }
    return members;
}

static guint count_among(const GPtrArray *holding, GHashTable *earlier)
{
    guint count = 0;
    for (guint i = 0; i < holding->len; i++)
        count += g_hash_table_contains(earlier, holding->pdata[i]);
    return count;
}

/* FILTER may be nullptr. */
static void add_members(GHashTable *set, const GPtrArray *members, GHashTable *filter)
{
    for (guint i = 0; i < members->len; i++) {
        if (!filter || g_hash_table_contains(filter, members->pdata[i]))
            g_hash_table_add(set, members->pdata[i]);
    }
}

/* A stale record may have run in this batch, or its successor may: neither can be shown. */
static void cut_traces(struct js_decoder *decoder, GHashTable *trusted, bool is_in_doubt)
{
    for (guint i = 0; i < decoder->trusted_depths->len; i++) {
        const struct js_trace *trace = js_trace_at(&decoder->traces, i);
        const struct js_traced_frame *frames = js_frames_of(&decoder->traces, trace);
        guint depth = 0;
        while (depth < trace->depth &&
               (!frames[depth].record || g_hash_table_contains(trusted, frames[depth].record)))
            depth++;
        /* A broken walk may get further when it is tried again, by way of a successor. */
        guint *trusted_depth = &g_array_index(decoder->trusted_depths, guint, i);
        if (depth < trace->depth || (is_in_doubt && trace->label))
            *trusted_depth = MIN(*trusted_depth, depth);
    }
}

/* Returns whether all that was used, or confirmed earlier, still holds. */
static bool confirm(struct js_decoder *decoder, const struct js_batch *batch, bool is_proved,
                    bool *was_in_doubt)
{
    bool is_late = g_get_monotonic_time() - batch->since > LONGEST_WAIT;
    GHashTable *earlier_codes = history(decoder)->earlier_codes;
    GHashTable *earlier_methods = history(decoder)->earlier_methods;
    g_autoptr(GPtrArray) codes = members_of_either(decoder->traces.codes, earlier_codes);
    g_autoptr(GPtrArray) methods = members_of_either(decoder->traces.methods, earlier_methods);
    guint method_count = methods->len;
    bool all_hold = js_code_revalidate(decoder->runtime, codes, methods);
    bool needs_no_sign = decoder->sampling->counts_unloading;
    if (!is_late && (all_hold || (is_proved && (needs_no_sign || methods->len == method_count))))
        return all_hold;
    bool has_sign = count_among(codes, earlier_codes) < g_hash_table_size(earlier_codes) ||
                    count_among(methods, earlier_methods) < g_hash_table_size(earlier_methods);
    bool is_in_doubt = is_late || (has_sign && !needs_no_sign);
    GHashTable *known_codes = needs_no_sign ? history(decoder)->proved : earlier_codes;
    GHashTable *known_methods = needs_no_sign ? history(decoder)->proved : earlier_methods;
    g_autoptr(GHashTable) trusted = g_hash_table_new(nullptr, nullptr);
    add_members(trusted, codes, is_in_doubt ? known_codes : nullptr);
    add_members(trusted, methods, is_in_doubt ? known_methods : nullptr);
    cut_traces(decoder, trusted, is_in_doubt);
    *was_in_doubt |= is_in_doubt;
    return all_hold;
}

static void add_to_set(gpointer member, gpointer, gpointer set)
{
    g_hash_table_add(set, member);
}

static void keep_as_earlier(struct js_decoder *decoder)
{
    if (g_hash_table_size(history(decoder)->earlier_codes) +
            g_hash_table_size(history(decoder)->earlier_methods) >
        ENOUGH_EARLIER)
        drop_earlier(decoder);
    g_hash_table_foreach(decoder->traces.codes, add_to_set, history(decoder)->earlier_codes);
    g_hash_table_foreach(decoder->traces.methods, add_to_set, history(decoder)->earlier_methods);
}

struct js_unloading_counts js_read_unloading_counts(const struct js_decoder *decoder)
{
    struct js_unloading_counts counts = {};
    for (size_t i = 0; i < G_N_ELEMENTS(counts.counts); i++) {
        const struct js_unloading_counter *counter = &decoder->sampling->counters[i];
        if (counter->address)
            js_process_read(decoder->runtime->target, counter->address, &counts.counts[i],
                            counter->size);
    }
    return counts;
}

/* The counts put only compiled code in doubt, and methods if they cover those. */
static void add_lasting(struct js_decoder *decoder)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, decoder->traces.codes);
    for (gpointer code; g_hash_table_iter_next(&iterator, &code, nullptr);) {
        if (!((const struct js_code *)code)->method)
            g_hash_table_add(history(decoder)->proved, code);
    }
    if (!decoder->sampling->counts_unloading)
        g_hash_table_foreach(decoder->traces.methods, add_to_set, history(decoder)->proved);
}

/* Returns whether no code that has run since THEN can have been freed. */
static bool prove(struct js_decoder *decoder, struct js_unloading_counts then)
{
    struct js_unloading_counts now = js_read_unloading_counts(decoder);
    for (size_t i = 0; i < G_N_ELEMENTS(now.counts); i++) {
        if (now.counts[i] - then.counts[i] >= MAX(decoder->sampling->counters[i].steps, 1)) {
            add_lasting(decoder);
            cut_traces(decoder, history(decoder)->proved, true);
            return false;
        }
    }
    g_hash_table_foreach(decoder->traces.codes, add_to_set, history(decoder)->proved);
    g_hash_table_foreach(decoder->traces.methods, add_to_set, history(decoder)->proved);
    return decoder->sampling->counters[0].address;
}

enum js_decoding js_decode_batch(struct js_decoder *decoder, const struct js_batch *batch,
                                 struct js_unloading_counts counts)
{
    enum { TRIES = 4 };
    const struct js_traces *traces = &decoder->traces;
    decoder->now = g_get_monotonic_time();
    if (decoder->now - decoder->refreshed_at > REFRESH_PERIOD)
        refresh(decoder);
    g_array_set_size(decoder->trusted_depths, batch->samples->len);
    memset(decoder->trusted_depths->data, UINT8_MAX, batch->samples->len * sizeof(guint));
    bool was_in_doubt = false;
    for (int left = TRIES; left--;) {
        js_trace_batch(&decoder->traces, batch);
        if (traces->has_unknown_code && decoder->refreshed_at != decoder->now) {
            refresh(decoder);
            continue;
        }
        if (js_process_has_ended(decoder->runtime->target))
            break;
        bool is_proved = prove(decoder, counts);
        bool doubts_methods =
            traces->broke_in_interpreter && decoder->now - decoder->restarted_at > REFRESH_PERIOD;
        if (confirm(decoder, batch, is_proved, &was_in_doubt) && !doubts_methods) {
            if (!decoder->sampling->counts_unloading)
                keep_as_earlier(decoder);
            return was_in_doubt ? JS_DECODED_IN_DOUBT : JS_DECODED;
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
