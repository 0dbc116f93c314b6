/*
 * The JVM runs while we decode, and the epoch caches the code and methods of earlier samples. So a
 * batch is accepted only once each record (js_code or js_method) that it used has been revalidated.
 * If any is stale, the epoch is restarted and the batch is walked again.
 *
 * Code that a batch meets for the first time may have replaced, at the same address, the code that
 * the sample ran. The VM counts its passes that free code, and unchanged counters prove that this
 * did not happen. If they have changed, only records that were proved earlier are trusted.
 *
 * A stripped VM hides those counters, and an old VM does not count class unloading. Code and
 * methods are freed in bulk, so there we assume reuse if any that recent batches used have been
 * freed.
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

/* Sets of the js_codes and js_methods that the samples of this epoch have used. */
struct history {
    GHashTable *proved; /* known to be older than the current batch's samples */
    GHashTable *earlier_codes, *earlier_methods; /* revalidated by recent batches */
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

static GPtrArray *union_of(GHashTable *one, GHashTable *other)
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
static bool revalidate(struct js_decoder *decoder, const struct js_batch *batch, bool is_proved,
                       bool *was_in_doubt)
{
    bool counters_cover_methods = decoder->sampling->counters_cover_methods;
    /* The age of a batch casts doubt only on what the counters do not prove. */
    bool is_late = !(is_proved && counters_cover_methods) &&
                   g_get_monotonic_time() - batch->since > MAX_BATCH_AGE;
    GHashTable *earlier_codes = history(decoder)->earlier_codes;
    GHashTable *earlier_methods = history(decoder)->earlier_methods;
    g_autoptr(GPtrArray) codes = union_of(decoder->traces.codes, earlier_codes);
    g_autoptr(GPtrArray) methods = union_of(decoder->traces.methods, earlier_methods);
    guint method_count = methods->len;
    bool all_valid = js_code_revalidate(decoder->runtime, codes, methods);
    if (!is_late &&
        (all_valid || (is_proved && (counters_cover_methods || methods->len == method_count))))
        return all_valid;
    bool earlier_was_freed =
        count_among(codes, earlier_codes) < g_hash_table_size(earlier_codes) ||
        count_among(methods, earlier_methods) < g_hash_table_size(earlier_methods);
    bool is_in_doubt = is_late || (earlier_was_freed && !counters_cover_methods);
    GHashTable *known_codes = counters_cover_methods ? history(decoder)->proved : earlier_codes;
    GHashTable *known_methods = counters_cover_methods ? history(decoder)->proved : earlier_methods;
    g_autoptr(GHashTable) trusted = g_hash_table_new(nullptr, nullptr);
    add_members(trusted, codes, is_in_doubt && !is_proved ? known_codes : nullptr);
    add_members(trusted, methods, is_in_doubt ? known_methods : nullptr);
    cut_traces(decoder, trusted, is_in_doubt);
    *was_in_doubt |= is_in_doubt;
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

/*
 * Changed counters cast no doubt on code that belongs to no method, such as stubs. Nor do they say
 * anything of methods unless they count class unloading.
 */
static void mark_unaffected_as_proved(struct js_decoder *decoder)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, decoder->traces.codes);
    for (gpointer code; g_hash_table_iter_next(&iterator, &code, nullptr);) {
        if (!((const struct js_code *)code)->method)
            g_hash_table_add(history(decoder)->proved, code);
    }
    if (!decoder->sampling->counters_cover_methods)
        g_hash_table_foreach(decoder->traces.methods, add_to_set, history(decoder)->proved);
}

/*
 * Returns whether the counters prove that no code that has run since BEFORE has been freed. If they
 * have advanced too far, it cuts each trace at its first record that was not proved earlier.
 */
static bool check_unloading_counts(struct js_decoder *decoder, struct js_unloading_counts before)
{
    struct js_unloading_counts now = js_read_unloading_counts(decoder);
    for (size_t i = 0; i < G_N_ELEMENTS(now.counts); i++) {
        if (now.counts[i] - before.counts[i] >= MAX(decoder->sampling->counters[i].steps, 1)) {
            mark_unaffected_as_proved(decoder);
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
        refresh_mappings(decoder);
    g_array_set_size(decoder->trusted_depths, batch->samples->len);
    memset(decoder->trusted_depths->data, UINT8_MAX, batch->samples->len * sizeof(guint));
    bool was_in_doubt = false;
    for (int left = TRIES; left--;) {
        js_trace_batch(&decoder->traces, batch);
        if (traces->has_unknown_code && decoder->refreshed_at != decoder->now) {
            refresh_mappings(decoder);
            continue;
        }
        if (js_process_has_ended(decoder->runtime->target))
            break;
        bool is_proved = check_unloading_counts(decoder, counts);
        bool may_have_stale_methods =
            traces->broke_in_interpreter && decoder->now - decoder->restarted_at > REFRESH_PERIOD;
        if (revalidate(decoder, batch, is_proved, &was_in_doubt) && !may_have_stale_methods) {
            if (!decoder->sampling->counters_cover_methods)
                add_to_earlier(decoder);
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
