/*
 * The JVM runs on, and what was decoded for earlier samples is kept. So a batch is counted only
 * once the code and methods that it used are confirmed to be there still. If any is not, all is
 * forgotten and the batch is walked again.
 */
#include "sample/recorder.h"

#include "sample/naming.h"
#include "sample/source.h"
#include "sample/thread_names.h"
#include "target/module.h"
#include "walk/survey.h"

enum {
    MAX_KEPT_SIZE = 24 << 20,
    SHORTEST_BATCH = 5 * G_TIME_SPAN_MILLISECOND,
    LONGEST_BATCH = 100 * G_TIME_SPAN_MILLISECOND,
    /* The batch in which the JVM exits is lost, so a batch is a small part of the time so far. */
    BATCHES_SO_FAR = 50,
    REFRESH_PERIOD = G_TIME_SPAN_SECOND,
};

struct sampled_thread {
    GArray *stack; /* the locations of its last sample */
    bool is_broken;
    uint32_t label;
    gint64 named_at, sampled_at;
};

/* A sample's part of the batch's locations. */
struct walked {
    guint first, depth;
    bool is_broken;
    guint stale_frame; /* plus one; the walk must end there */
};

/* The js_code that a frame runs, or in the interpreter the js_method. */
struct use {
    const void *record;
    guint sample, frame;
};

struct js_recorder {
    struct js_walker *walker;
    struct js_runtime *runtime;
    struct js_profile *profile;
    struct js_source *source;
    struct js_naming naming;
    struct js_thread_names thread_names;
    bool splits_by_thread;
    GHashTable *threads;
    gint64 start, now, refreshed_at, forgot_at;

    /* Of the batch. */
    struct js_batch batch;
    GArray *walked, *locations, *uses;
    GHashTable *codes, *methods;
    bool has_unknown_code;     /* a walk broke in what may be a new library */
    bool broke_in_interpreter; /* perhaps over a method that has been replaced */
};

static void add_location(const struct js_recorder *recorder, uint32_t location)
{
    g_array_append_val(recorder->locations, location);
}

/* A walk may have broken at PC only because what we know of that place is out of date. */
static void doubt(struct js_recorder *recorder, uint64_t pc)
{
    struct js_runtime *runtime = recorder->runtime;
    g_autoptr(js_error) ignored = NULL;
    if (!runtime->ops->owns(runtime, pc)) {
        recorder->has_unknown_code |= !js_target_mapping_at(runtime->target, pc);
        return;
    }
    const struct js_code *code = runtime->ops->code_at(runtime, pc, &ignored);
    if (!code)
        return;
    g_hash_table_add(recorder->codes, (gpointer)code);
    recorder->broke_in_interpreter |= code->kind == JITSCOPE_FRAME_INTERPRETED;
}

/* Returns the label that says why the stack ends early, or NULL. */
static const char *add_user_frames(struct js_recorder *recorder, guint index)
{
    const struct js_sample *sample =
        &g_array_index(recorder->batch.samples, struct js_sample, index);
    guint stale_frame = g_array_index(recorder->walked, struct walked, index).stale_frame;
    recorder->runtime->target->is_sample_cut = sample->is_cut;
    struct js_sample_walk walk = js_walk_sample(recorder->walker, sample->registers, sample->stack);
    for (guint i = 0; i < walk.count; i++) {
        const struct js_frame *frame = &walk.frames[i];
        if (i + 1 == stale_frame)
            return "[replaced code]";
        add_location(recorder, js_name_frame(&recorder->naming, frame, recorder->methods));
        if (!frame->code)
            continue;
        struct use use = {frame->code, index, i};
        if (frame->kind == JITSCOPE_FRAME_INTERPRETED)
            use.record = frame->site->scopes->method;
        else
            g_hash_table_add(recorder->codes, (gpointer)frame->code);
        g_array_append_val(recorder->uses, use);
    }
    if (!walk.failure)
        return NULL;
    if (walk.failure == JITSCOPE_ERROR_UNSUPPORTED)
        return "[frames in the heap]";
    if (sample->is_cut && walk.is_at_end)
        return "[stack too deep]";
    doubt(recorder, walk.last_pc);
    return "[broken stack]";
}

static void walk_sample(struct js_recorder *recorder, guint index)
{
    const struct js_sample *sample =
        &g_array_index(recorder->batch.samples, struct js_sample, index);
    struct walked *walked = &g_array_index(recorder->walked, struct walked, index);
    walked->first = recorder->locations->len;
    for (size_t i = 0; i < sample->kernel_depth; i++)
        add_location(recorder,
                     js_name_kernel_frame(&recorder->naming, sample->kernel_pcs[i] - (i > 0)));
    /* A repeat has no registers, and nor has a thread that is ending. */
    const char *label = sample->registers[JS_PC] ? add_user_frames(recorder, index) : NULL;
    if (label)
        add_location(recorder, js_name_label(&recorder->naming, label));
    walked->is_broken = label;
    walked->depth = recorder->locations->len - walked->first;
}

static void walk_batch(struct js_recorder *recorder)
{
    g_array_set_size(recorder->locations, 0);
    g_array_set_size(recorder->uses, 0);
    g_hash_table_remove_all(recorder->codes);
    g_hash_table_remove_all(recorder->methods);
    recorder->has_unknown_code = recorder->broke_in_interpreter = false;
    js_target_drop_pages(recorder->runtime->target);
    for (guint i = 0; i < recorder->batch.samples->len; i++)
        walk_sample(recorder, i);
}

static GPtrArray *members_of(GHashTable *set)
{
    GPtrArray *members = g_ptr_array_sized_new(g_hash_table_size(set));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, set);
    for (gpointer member; g_hash_table_iter_next(&iterator, &member, NULL);)
        g_ptr_array_add(members, member);
    return members;
}

/* The stale one may have run in this batch, or its successor may: neither can be shown. */
static void cut_at_stale_frames(struct js_recorder *recorder)
{
    for (guint i = 0; i < recorder->uses->len; i++) {
        const struct use *use = &g_array_index(recorder->uses, struct use, i);
        struct walked *walked = &g_array_index(recorder->walked, struct walked, use->sample);
        if ((g_hash_table_contains(recorder->codes, use->record) ||
             g_hash_table_contains(recorder->methods, use->record)) &&
            (!walked->stale_frame || use->frame + 1 < walked->stale_frame))
            walked->stale_frame = use->frame + 1;
    }
}

static void remove_all(GHashTable *set, const GPtrArray *members)
{
    for (guint i = 0; i < members->len; i++)
        g_hash_table_remove(set, members->pdata[i]);
}

static bool confirm_batch(struct js_recorder *recorder)
{
    g_autoptr(GPtrArray) codes = members_of(recorder->codes);
    g_autoptr(GPtrArray) methods = members_of(recorder->methods);
    if (js_confirm(recorder->runtime, codes, methods))
        return true;
    remove_all(recorder->codes, codes);
    remove_all(recorder->methods, methods);
    cut_at_stale_frames(recorder);
    return false;
}

static void forget(struct js_recorder *recorder)
{
    recorder->forgot_at = recorder->now;
    js_runtime_forget(recorder->runtime);
    js_naming_forget(&recorder->naming);
}

static void free_thread(gpointer thread)
{
    g_array_unref(((struct sampled_thread *)thread)->stack);
    g_free(thread);
}

static gboolean is_idle(G_GNUC_UNUSED gpointer tid, gpointer thread, gpointer recorder)
{
    enum { IDLE_TIME = 10 * G_TIME_SPAN_SECOND };
    return ((struct js_recorder *)recorder)->now - ((struct sampled_thread *)thread)->sampled_at >
           IDLE_TIME;
}

/* Libraries come and go. */
static void refresh(struct js_recorder *recorder)
{
    recorder->refreshed_at = recorder->now;
    if (js_target_remap(recorder->runtime->target) || recorder->has_unknown_code) {
        js_walker_forget(recorder->walker);
        js_naming_forget(&recorder->naming);
    }
}

static struct sampled_thread *thread_for(struct js_recorder *recorder, int tid)
{
    struct sampled_thread *thread = g_hash_table_lookup(recorder->threads, js_key(tid));
    if (!thread) {
        thread = g_new0(struct sampled_thread, 1);
        thread->stack = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        g_hash_table_insert(recorder->threads, js_key(tid), thread);
    }
    thread->sampled_at = recorder->now;
    return thread;
}

static uint32_t label_of(struct js_recorder *recorder, int tid, struct sampled_thread *thread)
{
    if (thread->named_at && recorder->now - thread->named_at < REFRESH_PERIOD)
        return thread->label;
    g_autofree char *label = js_thread_label(&recorder->thread_names, tid);
    if (!label && !thread->named_at)
        label = g_strdup_printf("[tid=%d]", tid);
    thread->named_at = recorder->now;
    return label ? thread->label = js_name_label(&recorder->naming, label) : thread->label;
}

static void count_batch(struct js_recorder *recorder)
{
    const GArray *samples = recorder->batch.samples;
    for (guint i = 0; i < samples->len; i++) {
        const struct js_sample *sample = &g_array_index(samples, struct js_sample, i);
        const struct walked *walked = &g_array_index(recorder->walked, struct walked, i);
        struct sampled_thread *thread = thread_for(recorder, sample->tid);
        if (!sample->is_repeat) {
            thread->is_broken = walked->is_broken;
            g_array_append_vals(g_array_set_size(thread->stack, 0),
                                &g_array_index(recorder->locations, uint32_t, walked->first),
                                walked->depth);
            uint32_t label =
                recorder->splits_by_thread ? label_of(recorder, sample->tid, thread) : 0;
            g_array_append_vals(thread->stack, &label, recorder->splits_by_thread);
        }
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

static void lose_batch(struct js_recorder *recorder)
{
    const GArray *samples = recorder->batch.samples;
    recorder->profile->lost += samples->len;
    for (guint i = 0; i < samples->len; i++) {
        const struct js_sample *sample = &g_array_index(samples, struct js_sample, i);
        if (!sample->is_repeat) /* its repeats must not get an older stack */
            g_hash_table_remove(recorder->threads, js_key(sample->tid));
    }
}

static bool decode_batch(struct js_recorder *recorder)
{
    enum { TRIES = 4 };
    g_array_set_size(g_array_set_size(recorder->walked, 0), recorder->batch.samples->len);
    for (int left = TRIES; left--;) {
        walk_batch(recorder);
        if (recorder->has_unknown_code && recorder->refreshed_at != recorder->now) {
            refresh(recorder);
            continue;
        }
        if (js_process_has_ended(recorder->runtime->target))
            return false;
        bool doubts_methods =
            recorder->broke_in_interpreter && recorder->now - recorder->forgot_at > REFRESH_PERIOD;
        if (confirm_batch(recorder) && !doubts_methods)
            return true;
        forget(recorder);
    }
    return false;
}

static void process_batch(struct js_recorder *recorder)
{
    if (recorder->runtime->arena.total > MAX_KEPT_SIZE)
        forget(recorder);
    if (recorder->now - recorder->refreshed_at > REFRESH_PERIOD) {
        refresh(recorder);
        g_hash_table_foreach_remove(recorder->threads, is_idle, recorder);
    }
    if (decode_batch(recorder))
        count_batch(recorder);
    else
        lose_batch(recorder);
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
    if (js_process_has_ended(recorder->runtime->target))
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
        return NULL;
    struct js_recorder *recorder = g_new(struct js_recorder, 1);
    *recorder = (struct js_recorder){
        .walker = walker,
        .runtime = walker->runtime,
        .profile = profile,
        .source = source,
        .thread_names = {.runtime = walker->runtime},
        .splits_by_thread = splits_by_thread,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .start = g_get_monotonic_time(),
        .batch.samples = g_array_new(FALSE, FALSE, sizeof(struct js_sample)),
        .walked = g_array_new(FALSE, TRUE, sizeof(struct walked)),
        .locations = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .codes = g_hash_table_new(NULL, NULL),
        .methods = g_hash_table_new(NULL, NULL),
        .uses = g_array_new(FALSE, FALSE, sizeof(struct use)),
    };
    js_naming_init(&recorder->naming, walker->runtime, profile);
    profile->pid = target->pid;
    profile->start = g_get_real_time() * 1000;
    return recorder;
}

void js_recorder_destroy(struct js_recorder *recorder)
{
    recorder->source->destroy(recorder->source);
    js_naming_clear(&recorder->naming);
    js_arena_clear(&recorder->batch.memory);
    g_array_unref(recorder->batch.samples);
    g_array_unref(recorder->walked);
    g_array_unref(recorder->locations);
    g_array_unref(recorder->uses);
    g_hash_table_unref(recorder->threads);
    g_hash_table_unref(recorder->codes);
    g_hash_table_unref(recorder->methods);
    g_free(recorder);
}
