#include "sample/unloading.h"

constexpr int64_t UNKNOWN_STEPS = INT64_MAX / 4;

struct period {
    struct js_unloading_steps steps;
    gint64 first, last; /* the end of its first reading, and the start of its last */
};

static struct period *period_at(const struct js_unloading *unloading, guint index)
{
    return &g_array_index(unloading->periods, struct period, index);
}

static bool read_counters(const struct js_unloading *unloading, uint32_t (*values)[JS_MAX_COUNTERS])
{
    struct js_span spans[JS_MAX_COUNTERS];
    struct js_span *wanted[JS_MAX_COUNTERS] = {};
    size_t count = unloading->sampling->counter_count;
    for (size_t i = 0; i < count; i++) {
        const struct js_unloading_counter *counter = &unloading->sampling->counters[i];
        spans[i] =
            (struct js_span){counter->address, counter->size, (const uint8_t *)&(*values)[i]};
        wanted[i] = &spans[i];
    }
    unloading->target->ops->read_spans(unloading->target, wanted, count);
    for (size_t i = 0; i < count; i++) {
        if (!spans[i].size)
            return false;
    }
    return count;
}

void js_unloading_init(struct js_unloading *unloading, struct js_target *target,
                       const struct js_sampling *sampling)
{
    *unloading = (struct js_unloading){target, sampling,
                                       .periods = g_array_new(false, false, sizeof(struct period))};
    g_mutex_init(&unloading->mutex);
    gint64 start = g_get_monotonic_time();
    read_counters(unloading, &unloading->values);
    g_array_append_vals(unloading->periods, &(struct period){{}, g_get_monotonic_time(), start}, 1);
}

void js_unloading_clear(struct js_unloading *unloading)
{
    g_array_unref(unloading->periods);
    g_mutex_clear(&unloading->mutex);
}

/* Adds to STEPS those from the previous values to VALUES, which were read INTERVAL later. */
static void add_steps(const struct js_unloading *unloading, const uint32_t *values, gint64 interval,
                      struct js_unloading_steps *steps)
{
    /* A cycle takes several whole collections to return to its value. */
    constexpr gint64 MIN_TIME_TO_WRAP = 100 * G_TIME_SPAN_MILLISECOND;
    struct js_unloading_steps before = *steps;
    bool frees_live_methods = false;
    for (size_t i = 0; i < unloading->sampling->counter_count; i++) {
        const struct js_unloading_counter *counter = &unloading->sampling->counters[i];
        int64_t advance = values[i] - unloading->values[i];
        steps->cycles += counter->is_cycle && (advance || interval > MIN_TIME_TO_WRAP);
        steps->code += advance * counter->code_steps;
        steps->classes += advance && counter->counts_classes;
        if (counter->counts_finished_passes)
            steps->is_idle = values[i] == values[0];
        frees_live_methods |= values[i] && counter->counts_redefinitions;
    }
    steps->classes += frees_live_methods && !js_are_same_steps(before, *steps);
}

struct js_unloading_steps js_steps_now(struct js_unloading *unloading)
{
    constexpr guint MAX_PERIODS = 1024;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&unloading->mutex);
    struct period *latest = period_at(unloading, unloading->periods->len - 1);
    gint64 start = g_get_monotonic_time();
    uint32_t values[JS_MAX_COUNTERS] = {};
    if (!read_counters(unloading, &values))
        return (struct js_unloading_steps){UNKNOWN_STEPS, UNKNOWN_STEPS, UNKNOWN_STEPS, false};
    struct period next = {latest->steps, g_get_monotonic_time(), start};
    add_steps(unloading, values, next.first - latest->last, &next.steps);
    memcpy(unloading->values, values, sizeof values);
    if (js_are_same_steps(next.steps, latest->steps)) {
        latest->last = start;
        return latest->steps;
    }
    if (unloading->periods->len == MAX_PERIODS)
        g_array_remove_range(unloading->periods, 0, MAX_PERIODS / 2);
    g_array_append_val(unloading->periods, next);
    return next.steps;
}

struct js_unloading_steps js_steps_before(struct js_unloading *unloading, gint64 time)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&unloading->mutex);
    for (guint i = unloading->periods->len; i-- > 0;) {
        if (period_at(unloading, i)->first <= time)
            return period_at(unloading, i)->steps;
    }
    return (struct js_unloading_steps){-UNKNOWN_STEPS, -UNKNOWN_STEPS, -UNKNOWN_STEPS, false};
}

struct js_unloading_steps js_steps_after(struct js_unloading *unloading, gint64 time)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&unloading->mutex);
    struct js_unloading_steps steps = {UNKNOWN_STEPS, UNKNOWN_STEPS, UNKNOWN_STEPS, false};
    for (guint i = unloading->periods->len; i && period_at(unloading, i - 1)->last >= time; i--)
        steps = period_at(unloading, i - 1)->steps;
    return steps;
}

bool js_may_free(const struct js_unloading *unloading, bool is_method,
                 struct js_unloading_steps ran, struct js_unloading_steps seen)
{
    bool may_free_code =
        seen.code - ran.code + (seen.cycles > ran.cycles && !ran.is_idle) >= JS_STEPS_TO_FREE_CODE;
    if (!is_method)
        return may_free_code;
    return seen.classes > ran.classes &&
           (may_free_code || !unloading->sampling->frees_methods_like_code);
}
