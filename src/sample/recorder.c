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
    GArray *walked, *locations;
    GHashTable *codes, *methods;
    GHashTable *earlier_codes; /* that the batch before it confirmed */
    GArray *replaced;          /* js_ranges that held other code for a part of it */
    bool has_unknown_code;     /* a walk broke in what may be a new library */
    bool broke_in_interpreter; /* perhaps over a method that has been replaced */
};

static void add_location(const struct js_recorder *recorder, uint32_t location)
{
    g_array_append_val(recorder->locations, location);
}

static bool was_replaced(const struct js_recorder *recorder, uint64_t pc)
{
    for (guint i = 0; i < recorder->replaced->len; i++) {
        const struct js_range *range = &g_array_index(recorder->replaced, struct js_range, i);
        if (pc >= range->start && pc <= range->end)
            return true;
    }
    return false;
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
static const char *add_user_frames(struct js_recorder *recorder, const struct js_sample *sample)
{
    struct js_sample_walk walk = js_walk_sample(recorder->walker, sample->registers, sample->stack);
    for (const struct js_frame *frame = walk.frames; frame < walk.frames + walk.count; frame++) {
        if (frame->code && was_replaced(recorder, frame->pc))
            return "[replaced code]";
        if (frame->code)
            g_hash_table_add(recorder->codes, (gpointer)frame->code);
        add_location(recorder, js_name_frame(&recorder->naming, frame, recorder->methods));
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

static struct walked walk_sample(struct js_recorder *recorder, const struct js_sample *sample)
{
    struct walked walked = {.first = recorder->locations->len};
    if (sample->is_repeat)
        return walked;
    for (size_t i = 0; i < sample->kernel_depth; i++)
        add_location(recorder,
                     js_name_kernel_frame(&recorder->naming, sample->kernel_pcs[i] - (i > 0)));
    /* A thread that is ending has no user state. */
    const char *label = sample->registers[JS_PC] ? add_user_frames(recorder, sample) : NULL;
    if (label)
        add_location(recorder, js_name_label(&recorder->naming, label));
    walked.is_broken = label;
    walked.depth = recorder->locations->len - walked.first;
    return walked;
}

static void walk_batch(struct js_recorder *recorder)
{
    const GArray *samples = recorder->batch.samples;
    g_array_set_size(recorder->walked, samples->len);
    g_array_set_size(recorder->locations, 0);
    g_hash_table_remove_all(recorder->codes);
    g_hash_table_remove_all(recorder->methods);
    recorder->has_unknown_code = recorder->broke_in_interpreter = false;
    js_target_drop_pages(recorder->runtime->target);
    for (guint i = 0; i < samples->len; i++)
        g_array_index(recorder->walked, struct walked, i) =
            walk_sample(recorder, &g_array_index(samples, struct js_sample, i));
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

/* Code that ran a moment ago and has gone may have run in this batch too, or its successor may. */
static void note_replaced(struct js_recorder *recorder, const GPtrArray *confirmed)
{
    for (guint i = 0; i < confirmed->len; i++)
        g_hash_table_remove(recorder->codes, confirmed->pdata[i]);
    g_autoptr(GPtrArray) stale = members_of(recorder->codes);
    for (guint i = 0; i < stale->len; i++) {
        const struct js_code *code = stale->pdata[i];
        if (g_hash_table_contains(recorder->earlier_codes, code))
            js_want(recorder->replaced, code->start, code->end - code->start);
    }
}

static bool confirm_batch(struct js_recorder *recorder)
{
    g_autoptr(GPtrArray) codes = members_of(recorder->codes);
    g_autoptr(GPtrArray) methods = members_of(recorder->methods);
    if (js_confirm(recorder->runtime, codes, methods))
        return true;
    note_replaced(recorder, codes);
    return false;
}

static void forget(struct js_recorder *recorder)
{
    recorder->forgot_at = recorder->now;
    js_runtime_forget(recorder->runtime);
    js_naming_forget(&recorder->naming);
    g_hash_table_remove_all(recorder->earlier_codes);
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
    g_array_set_size(recorder->replaced, 0);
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
    if (decode_batch(recorder)) {
        count_batch(recorder);
        GHashTable *spare = recorder->earlier_codes;
        recorder->earlier_codes = recorder->codes;
        recorder->codes = spare;
    } else {
        lose_batch(recorder);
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
        .thread_names = {walker->runtime},
        .splits_by_thread = splits_by_thread,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .start = g_get_monotonic_time(),
        .batch.samples = g_array_new(FALSE, FALSE, sizeof(struct js_sample)),
        .walked = g_array_new(FALSE, FALSE, sizeof(struct walked)),
        .locations = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .codes = g_hash_table_new(NULL, NULL),
        .methods = g_hash_table_new(NULL, NULL),
        .earlier_codes = g_hash_table_new(NULL, NULL),
        .replaced = g_array_new(FALSE, FALSE, sizeof(struct js_range)),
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
    GArray *arrays[] = {recorder->batch.samples, recorder->walked, recorder->locations,
                        recorder->replaced};
    GHashTable *tables[] = {recorder->threads, recorder->codes, recorder->methods,
                            recorder->earlier_codes};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        g_array_unref(arrays[i]);
        g_hash_table_unref(tables[i]);
    }
    g_free(recorder);
}
