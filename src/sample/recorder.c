#include "sample/recorder.h"

#include <unistd.h>

#include "sample/decoder.h"
#include "sample/kernel_time.h"
#include "sample/thread_names.h"

enum {
    MIN_BATCH_TIME = 5 * G_TIME_SPAN_MILLISECOND,
    /* A sample that waits while the JVM frees code cannot name new code, so batches are short. */
    MAX_BATCH_TIME = 30 * G_TIME_SPAN_MILLISECOND,
    /* The batch in which the JVM exits is lost, so each is a small fraction of the time so far. */
    ELAPSED_PER_BATCH = 50,
    NAME_PERIOD = G_TIME_SPAN_SECOND,
    IDLE_TIME = 10 * G_TIME_SPAN_SECOND,
    /* A new thread enters the JVM's list only after a while, so the list is read several times. */
    LISTINGS_PER_THREAD = 3,
    /* The delay after a thread listing or a virtual thread scan, as a multiple of its duration. */
    LISTING_DELAY_FACTOR = 50,
    SCAN_DELAY_FACTOR = 4,
};

struct sampled_thread {
    GArray *stack; /* the locations of its last sample */
    bool is_broken;
    uint32_t label;
    gint64 named_at, sampled_at;
};

struct js_recorder {
    struct js_runtime *runtime;
    struct js_epoch epoch;
    struct js_profile *profile;
    struct js_live_stacks stacks;
    const struct js_source_type *type;
    struct js_source *source;
    struct js_batch batch;
    struct js_decoder decoder;
    struct js_kernel_time *kernel_time;
    bool splits_by_thread;
    GHashTable *threads;
    GArray *stack;
    int listings_due;
    guint unmounted; /* the number of virtual threads in the last scan */
    gint64 start, now, pruned_at, next_listing, ticked_at, scanned_at, next_scan;
};

static void free_thread(gpointer thread)
{
    g_array_unref(((struct sampled_thread *)thread)->stack);
    g_free(thread);
}

static gboolean is_idle(gpointer, gpointer thread, gpointer recorder)
{
    return ((struct js_recorder *)recorder)->now - ((struct sampled_thread *)thread)->sampled_at >
           IDLE_TIME;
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

/* Returns the location of the thread's label, or JS_NO_OWNER. Unmounted threads have tid 0. */
static uint32_t owner_of(struct js_recorder *recorder, int tid, const char *kernel_name)
{
    if (!recorder->splits_by_thread)
        return JS_NO_OWNER;
    struct sampled_thread *thread = thread_for(recorder, tid);
    if (thread->named_at && recorder->now - thread->named_at < NAME_PERIOD)
        return thread->label;
    g_autofree char *label =
        tid ? js_thread_label(recorder->runtime, tid) : g_strdup("[virtual threads]");
    if (!label && !thread->named_at)
        label = g_strdup_printf("[%s%stid=%d]", kernel_name ?: "", kernel_name ? " " : "", tid);
    thread->named_at = recorder->now;
    return label ? thread->label = js_name_label(&recorder->decoder.naming, label) : thread->label;
}

/*
 * For a sample in native code, returns the location of the calling Java frame. Otherwise nullptr.
 */
static const uint32_t *native_caller(const struct js_traces *traces, guint index)
{
    const struct js_trace *trace = js_trace_at(traces, index);
    const struct js_traced_frame *frames = js_frames_of(traces, trace);
    for (guint i = 0; i < trace->depth && frames->is_native; i++) {
        if (frames[i].is_java)
            return &frames[i].location;
    }
    return nullptr;
}

static void count_call(struct js_recorder *recorder, guint index, const struct js_sample *sample)
{
    const struct js_traces *traces = &recorder->decoder.traces;
    const struct js_traced_frame *frames = js_frames_of(traces, js_trace_at(traces, index));
    GArray *stack = g_array_set_size(recorder->stack, 0);
    if (!js_decoded_stack(&recorder->decoder, &recorder->batch, index, stack))
        return;
    guint stubs = 0;
    while (stubs < stack->len && !frames[stubs].is_java)
        stubs++;
    if (g_array_remove_range(stack, 0, stubs)->len)
        js_kernel_time_add_call(recorder->kernel_time,
                                owner_of(recorder, sample->tid, sample->kernel_name), sample->tid,
                                stack, sample->count);
}

static void count_sample(struct js_recorder *recorder, guint index, const struct js_sample *sample)
{
    struct js_profile *profile = recorder->profile;
    struct sampled_thread *thread = thread_for(recorder, sample->tid);
    if (sample->kind != JS_SAMPLE_REPEAT) {
        thread->is_broken = !js_decoded_stack(&recorder->decoder, &recorder->batch, index,
                                              g_array_set_size(thread->stack, 0));
        uint32_t owner =
            thread->stack->len ? owner_of(recorder, sample->tid, sample->kernel_name) : JS_NO_OWNER;
        if (owner != JS_NO_OWNER)
            g_array_append_val(thread->stack, owner);
    }
    /* A virtual thread with no frames has not started, or has ended. */
    if (!thread->stack->len) {
        js_profile_add_lost(profile, "[lost]", sample->tid ? sample->count : 0);
        return;
    }
    js_stack_counts_add(profile->stacks, (const uint32_t *)thread->stack->data, thread->stack->len,
                        sample->count);
    profile->samples += sample->count;
    profile->broken += thread->is_broken ? sample->count : 0;
    const uint32_t *caller = native_caller(&recorder->decoder.traces, index);
    if (caller)
        js_kernel_time_add_native(recorder->kernel_time, *caller, sample->count);
}

static void count_batch(struct js_recorder *recorder)
{
    const struct js_batch *batch = &recorder->batch;
    enum js_decoding decoding =
        batch->samples->len ? js_decode_batch(&recorder->decoder, batch) : JS_DECODED;
    for (guint i = 0; i < batch->samples->len; i++) {
        const struct js_sample *sample = &g_array_index(batch->samples, struct js_sample, i);
        if (decoding != JS_NOT_DECODED)
            (sample->kind == JS_SAMPLE_CALL ? count_call : count_sample)(recorder, i, sample);
        else if (sample->kind != JS_SAMPLE_CALL)
            js_profile_add_lost(recorder->profile, "[lost]", sample->count);
    }
    for (guint i = 0; i < batch->missed->len; i++) {
        const struct js_missed_time *missed =
            &g_array_index(batch->missed, struct js_missed_time, i);
        js_kernel_time_add(recorder->kernel_time,
                           missed->tid ? owner_of(recorder, missed->tid, nullptr) : JS_NO_OWNER,
                           missed->is_long_running ? missed->tid : 0, missed->nanoseconds);
    }
    js_profile_add_lost(recorder->profile, batch->loss, batch->lost);
    js_thread_names_expire(recorder->runtime);
    recorder->stacks.return_barrier = recorder->decoder.traces.return_barrier;
    /* A waiting thread's stack that was cut short must not be repeated. */
    if (decoding == JS_DECODED_IN_PART ? recorder->type->samples_waiting_threads
                                       : decoding != JS_DECODED)
        recorder->source->restart(recorder->source);
}

static void take_batch(struct js_recorder *recorder, bool is_last)
{
    recorder->source->collect(recorder->source, &recorder->batch, is_last);
    recorder->now = g_get_monotonic_time();
    if (recorder->batch.has_new_threads)
        recorder->listings_due = LISTINGS_PER_THREAD;
    count_batch(recorder);
}

/*
 * Samples the unmounted virtual threads. There may be millions, so scans are rationed, and each
 * stands for all the periods since the previous scan.
 */
static void scan_virtual_threads(struct js_recorder *recorder)
{
    struct js_runtime *runtime = recorder->runtime;
    gint64 period = recorder->profile->period / 1000;
    gint64 start = g_get_monotonic_time();
    gint64 count = (recorder->ticked_at - recorder->scanned_at) / period;
    if (!count || start < recorder->next_scan || !runtime->threads)
        return;
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    js_batch_reset(&recorder->batch);
    js_target_drop_pages(runtime->target);
    bool is_listed = !js_recorder_has_ended(recorder) && !js_is_collecting(runtime) &&
                     js_runtime_threads(runtime, threads, &error) &&
                     js_runtime_virtual_threads(runtime, threads, &error);
    for (guint i = 0; is_listed && i < threads->len; i++) {
        const struct jitscope_thread *thread = threads->pdata[i];
        struct js_sample sample = {JS_SAMPLE_UNMOUNTED, .count = count, .time = start,
                                   .handle = thread->object};
        if (thread->is_virtual)
            g_array_append_val(recorder->batch.samples, sample);
    }
    count_batch(recorder);
    recorder->unmounted = is_listed ? recorder->batch.samples->len : recorder->unmounted;
    recorder->scanned_at += is_listed ? count * period : 0;
    recorder->next_scan = start + (g_get_monotonic_time() - start) * (1 + SCAN_DELAY_FACTOR);
}

/* Between batches, updates the thread list and frees memory that is no longer needed. */
static void maintain(struct js_recorder *recorder)
{
    gint64 start = g_get_monotonic_time();
    if (recorder->listings_due && start >= recorder->next_listing) {
        recorder->listings_due--;
        js_live_stacks_update(&recorder->stacks, recorder->runtime);
        recorder->next_listing = start + (g_get_monotonic_time() - start) * LISTING_DELAY_FACTOR;
    }
    if (start - recorder->pruned_at > IDLE_TIME) {
        recorder->pruned_at = start;
        g_hash_table_foreach_remove(recorder->threads, is_idle, recorder);
    }
    js_decoder_limit_memory(&recorder->decoder);
}

bool js_recorder_step(struct js_recorder *recorder, gint64 max_time, js_error **error)
{
    JS_USE_EPOCH(recorder->runtime, &recorder->epoch);
    gint64 now = g_get_monotonic_time();
    gint64 length =
        CLAMP((now - recorder->start) / ELAPSED_PER_BATCH, MIN_BATCH_TIME, MAX_BATCH_TIME);
    recorder->source->wait(recorder->source, now + MIN(length, max_time), error);
    recorder->ticked_at = g_get_monotonic_time();
    take_batch(recorder, false);
    if (recorder->type->samples_waiting_threads)
        scan_virtual_threads(recorder);
    maintain(recorder);
    if (js_recorder_has_ended(recorder))
        js_error_clear(error);
    return !*error;
}

bool js_recorder_has_ended(const struct js_recorder *recorder)
{
    return js_process_has_ended(recorder->runtime->target);
}

bool js_recorder_finish(struct js_recorder *recorder, js_error **error)
{
    JS_USE_EPOCH(recorder->runtime, &recorder->epoch);
    take_batch(recorder, true);
    if (recorder->type->samples_waiting_threads) {
        recorder->next_scan = 0;
        scan_virtual_threads(recorder);
        gint64 unscanned =
            (recorder->ticked_at - recorder->scanned_at) * 1000 / recorder->profile->period;
        js_profile_add_lost(recorder->profile, "[lost]", unscanned * recorder->unmounted);
    }
    return js_kernel_time_distribute(recorder->kernel_time, recorder->profile, error);
}

struct js_recorder *js_recorder_create(struct js_walker *walker, const struct js_source_type *type,
                                       struct js_profile *profile, unsigned options,
                                       js_error **error)
{
    struct js_recorder *recorder = g_new(struct js_recorder, 1);
    *recorder = (struct js_recorder){
        .runtime = walker->runtime,
        .profile = profile,
        .type = type,
        .kernel_time = js_kernel_time_create(),
        .splits_by_thread = options & JITSCOPE_RECORD_THREADS,
        .threads = g_hash_table_new_full(nullptr, nullptr, nullptr, free_thread),
        .stack = g_array_new(false, false, sizeof(uint32_t)),
        .listings_due = LISTINGS_PER_THREAD,
    };
    /* On failure the recorder is freed inside this scope, which then touches only the runtime. */
    JS_USE_EPOCH(walker->runtime, &recorder->epoch);
    js_batch_init(&recorder->batch);
    js_live_stacks_init(&recorder->stacks, walker->runtime);
    recorder->stacks.wants_names = recorder->splits_by_thread;
    const struct js_sampling *sampling = &recorder->stacks.sampling;
    js_decoder_init(&recorder->decoder, walker, &recorder->stacks, profile);
    /*
     * Reading the kernel's symbols takes a tenth of a second, and samples that wait so long lose
     * their frames in the heap. So it comes first, unless the JVM is followed from its start.
     */
    if (type == &js_cpu_source && geteuid() == 0 && !(options & JITSCOPE_RECORD_DEBUG_INFO))
        js_naming_load_kernel(&recorder->decoder.naming);
    js_steps_now(&recorder->stacks.unloading);
    recorder->start = recorder->ticked_at = recorder->scanned_at = g_get_monotonic_time();
    if (!(options & JITSCOPE_RECORD_DEBUG_INFO && sampling->debug_info_flag) ||
        js_write(walker->runtime->target, sampling->debug_info_flag, &(bool){true}, 1, error))
        recorder->source = type->open(&recorder->stacks, profile->period, error);
    if (!recorder->source)
        g_clear_pointer(&recorder, js_recorder_destroy);
    return recorder;
}

void js_recorder_destroy(struct js_recorder *recorder)
{
    if (recorder->source)
        recorder->source->destroy(recorder->source);
    js_decoder_clear(&recorder->decoder);
    js_live_stacks_clear(&recorder->stacks);
    js_batch_clear(&recorder->batch);
    js_kernel_time_destroy(recorder->kernel_time);
    g_hash_table_unref(recorder->threads);
    g_array_unref(recorder->stack);
    js_epoch_clear(&recorder->epoch);
    g_free(recorder);
}
