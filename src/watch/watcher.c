#include "watch/watcher.h"

#include "hotspot/code_cache.h"
#include "target/proc.h"
#include "target/schedstat.h"
#include "target/syscall.h"
#include "watch/hit.h"
#include "watch/running_frames.h"
#include "watch/throttle.h"
#include "watch/tracees.h"

constexpr gint64 IDLE_TICK = 50 * G_TIME_SPAN_MILLISECOND;
constexpr gint64 SETTLING_TICK = 2 * G_TIME_SPAN_MILLISECOND;
/* How long to wait for running frames to come to a safepoint, and to give their registers back. */
constexpr gint64 MAX_SETTLING = 2 * G_TIME_SPAN_SECOND;
constexpr gint64 MAX_CROWDING = 200 * G_TIME_SPAN_MILLISECOND;
/*
 * Hits share an epoch for a short time if no counter shows class unloading, for a longer one if a
 * class may have been loaded, and otherwise until it is large.
 */
constexpr gint64 MAX_UNGUARDED_AGE = 20 * G_TIME_SPAN_MILLISECOND;
constexpr gint64 MAX_OUTDATED_AGE = G_TIME_SPAN_SECOND;
constexpr size_t MAX_EPOCH_SIZE = 16 << 20;

struct thread {
    struct js_covered_thread covered;
    int inner_tid; /* as the JVM knows it; 0 until needed */
    bool lacks_registers;
    gint64 unsettled_since; /* 0 if the thread needs no examining */
};

struct watcher {
    struct js_watch_request *request;
    struct js_runtime *runtime;
    struct js_coverage coverage;
    struct js_tracees *tracees;
    struct js_throttle throttle;
    uint64_t hits;
    bool has_started, is_over;
    gint64 armed_at, next_tick, next_poll;

    /* Hits share an epoch, since decoding the same classes again would be most of a stop. */
    struct js_epoch epoch;
    gint64 epoch_began; /* 0 if the epoch must not be used again */
    struct js_sampling sampling;
    uint64_t unloadings;
    js_error **error;
};

static struct thread *new_thread(bool is_compiler)
{
    struct thread *thread = g_new0(struct thread, 1);
    thread->covered = (struct js_covered_thread){is_compiler, .frames = js_running_frames_create()};
    return thread;
}

static void free_thread(gpointer thread)
{
    js_running_frames_free(((struct thread *)thread)->covered.frames);
    g_free(thread);
}

static void arm(struct watcher *watcher, struct js_tracee *tracee)
{
    struct thread *thread = tracee->data;
    if (!thread)
        return;
    struct js_plan plan = js_coverage_plan(&watcher->coverage, &thread->covered);
    thread->lacks_registers = plan.is_incomplete;
    if (!js_running_frames_problem(thread->covered.frames))
        thread->unsettled_since = 0;
    else if (!thread->unsettled_since)
        thread->unsettled_since = g_get_monotonic_time();
    js_tracee_arm(tracee, &plan, watcher->error);
}

static void arm_all(struct watcher *watcher)
{
    struct js_coverage *coverage = &watcher->coverage;
    g_autoptr(GPtrArray) tracees = js_tracees_list(watcher->tracees);
    for (guint i = 0; i < tracees->len; i++) {
        struct js_tracee *tracee = tracees->pdata[i];
        const struct thread *thread = tracee->data;
        if (thread && (coverage->has_unseen_frames || coverage->is_suspended))
            js_running_frames_reset(thread->covered.frames,
                                    thread->covered.is_compiler || coverage->is_suspended);
        arm(watcher, tracee);
    }
    coverage->has_new_plan = coverage->has_unseen_frames = false;
    watcher->epoch_began = watcher->next_tick = 0;
}

/* Drops the pages, and the epoch too if what it holds may have been unloaded. */
static void freshen(struct watcher *watcher)
{
    struct js_coverage *coverage = &watcher->coverage;
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    watcher->runtime->code->revalidate(watcher->runtime, none, none);
    uint64_t unloadings = 0;
    for (size_t i = 0; i < watcher->sampling.counter_count; i++) {
        const struct js_unloading_counter *counter = &watcher->sampling.counters[i];
        unloadings +=
            js_read_unsigned(watcher->runtime->target, counter->address, counter->size, &error);
    }
    gint64 now = g_get_monotonic_time();
    gint64 age = now - watcher->epoch_began;
    bool is_outdated = coverage->has_new_classes || coverage->misses_classes;
    if (watcher->epoch_began && unloadings == watcher->unloadings &&
        (watcher->sampling.counter_count || age < MAX_UNGUARDED_AGE) &&
        (!is_outdated || age < MAX_OUTDATED_AGE) && watcher->epoch.arena.total < MAX_EPOCH_SIZE)
        return;
    js_epoch_restart(&watcher->epoch);
    watcher->unloadings = unloadings;
    watcher->epoch_began = now;
    coverage->has_new_classes = false;
}

/* Returns the JVM's threads by their own tids, or nullptr if the list is changing. */
static GHashTable *list_java_threads(struct watcher *watcher)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    freshen(watcher);
    if (!js_runtime_threads(watcher->runtime, threads, &error))
        return nullptr;
    GHashTable *by_tid = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < threads->len; i++)
        g_hash_table_insert(by_tid, js_key(((struct jitscope_thread *)threads->pdata[i])->tid),
                            threads->pdata[i]);
    return by_tid;
}

static struct jitscope_thread *java_thread_of(GHashTable *threads, const struct js_tracee *tracee)
{
    struct thread *thread = tracee->data;
    if (!thread->inner_tid)
        thread->inner_tid = js_proc_inner_id(tracee->tid);
    return g_hash_table_lookup(threads, js_key(thread->inner_tid));
}

static void examine(struct watcher *watcher, GHashTable *threads, const struct js_tracee *tracee,
                    struct js_tracee_event *stop)
{
    struct js_running_frames *frames = ((struct thread *)tracee->data)->covered.frames;
    struct jitscope_thread *thread = threads ? java_thread_of(threads, tracee) : nullptr;
    if (thread)
        js_running_frames_examine(frames, &watcher->coverage, thread,
                                  stop ? &stop->registers : nullptr,
                                  stop && stop->kind == JS_TRAPPED);
    else
        js_running_frames_reset(frames, threads);
}

static bool is_unsettled(const struct js_tracee *tracee)
{
    return tracee->data && ((const struct thread *)tracee->data)->unsettled_since;
}

static uint64_t stamp_of(const struct watcher *watcher, const struct js_tracee *tracee)
{
    uint64_t stamp;
    js_read_schedstats(watcher->runtime->target->pid, &tracee->tid, &stamp, 1);
    return stamp;
}

/* A thread that waits is walked without a stop. That counts if it has not run in the meantime. */
static void examine_unsettled(struct watcher *watcher, const GPtrArray *tracees)
{
    g_autofree uint64_t *stamps = g_new0(uint64_t, tracees->len + 1);
    g_autofree bool *may_stop = g_new0(bool, tracees->len + 1);
    for (guint i = 0; i < tracees->len; i++) {
        const struct js_tracee *tracee = tracees->pdata[i];
        struct js_syscall call;
        uint64_t stamp = stamp_of(watcher, tracee);
        bool is_waiting = js_read_syscall(tracee->tid, &call);
        stamps[i] = is_waiting && call.number >= 0 ? stamp : 0;
        may_stop[i] = !is_waiting || !js_syscall_is_disturbed_by_stop(tracee->tid, &call);
    }
    g_autoptr(GHashTable) threads = list_java_threads(watcher);
    for (guint i = 0; i < tracees->len; i++) {
        struct js_tracee *tracee = tracees->pdata[i];
        if (stamps[i]) {
            examine(watcher, threads, tracee, nullptr);
            arm(watcher, tracee);
        }
        if (stamps[i] && stamps[i] != stamp_of(watcher, tracee)) {
            js_running_frames_reset(((struct thread *)tracee->data)->covered.frames, false);
            arm(watcher, tracee);
        }
        if (is_unsettled(tracee) && may_stop[i])
            js_tracee_interrupt(tracee);
    }
}

/* Returns whether some thread is still unsettled, or is worth waiting for. */
static bool settle(struct watcher *watcher)
{
    g_autoptr(GPtrArray) tracees = js_tracees_list(watcher->tracees);
    g_autoptr(GPtrArray) unsettled = g_ptr_array_new();
    gint64 now = g_get_monotonic_time();
    bool is_crowded = false;
    for (guint i = 0; i < tracees->len; i++) {
        struct js_tracee *tracee = tracees->pdata[i];
        struct thread *thread = tracee->data;
        if (is_unsettled(tracee) && now - thread->unsettled_since > MAX_SETTLING) {
            js_say_gap(&watcher->request->messages,
                       "hits in the running calls of thread %d may be missed: %s", tracee->tid,
                       js_running_frames_problem(thread->covered.frames));
            js_running_frames_give_up(thread->covered.frames);
            arm(watcher, tracee);
        }
        if (is_unsettled(tracee))
            g_ptr_array_add(unsettled, tracee);
        is_crowded |= thread && thread->lacks_registers &&
                      js_running_frames_await_return(thread->covered.frames);
    }
    if (unsettled->len)
        examine_unsettled(watcher, unsettled);
    return unsettled->len || (is_crowded && now - watcher->armed_at < MAX_CROWDING);
}

static void set_suspended(struct watcher *watcher, bool is_suspended)
{
    struct js_coverage *coverage = &watcher->coverage;
    coverage->is_suspended = is_suspended;
    coverage->is_reporting = false;
    coverage->has_unseen_frames = true;
    coverage->has_run_compiled |= is_suspended;
    watcher->armed_at = g_get_monotonic_time();
    arm_all(watcher);
}

static void start(struct watcher *watcher)
{
    if (!watcher->has_started)
        watcher->request->on_start(watcher->request->context);
    watcher->has_started = true;
}

static void tick(struct watcher *watcher)
{
    struct js_coverage *coverage = &watcher->coverage;
    if (g_get_monotonic_time() >= watcher->next_poll) {
        js_coverage_poll(coverage);
        watcher->next_poll = g_get_monotonic_time() + 2 * IDLE_TICK;
    }
    if (coverage->is_suspended && js_throttle_may_wake(&watcher->throttle))
        set_suspended(watcher, false);
    if (coverage->has_new_plan || coverage->has_unseen_frames)
        arm_all(watcher);
    bool is_settling = settle(watcher);
    if (!is_settling && !coverage->is_suspended && !coverage->is_reporting) {
        coverage->is_reporting = true;
        js_throttle_end_rest(&watcher->throttle);
        arm_all(watcher); /* to say what is left out */
        start(watcher);
    }
    gint64 period = is_settling ? SETTLING_TICK : IDLE_TICK;
    js_tracees_set_tick(watcher->tracees, period);
    watcher->next_tick = g_get_monotonic_time() + period / 2;
}

static void report_hit(struct watcher *watcher, const struct js_tracee_event *stop,
                       const struct js_hit *hit)
{
    struct js_watch_request *request = watcher->request;
    uint64_t handle = stop->registers.value[watcher->runtime->thread_register];
    watcher->hits++;
    watcher->is_over =
        !request->on_hit(request->context, js_walk_hit(request->walker, hit, stop->tracee->tid,
                                                       handle, request->wants_stack));
}

static void serve_trap(struct watcher *watcher, struct js_tracee_event *stop)
{
    struct js_coverage *coverage = &watcher->coverage;
    struct thread *thread = stop->tracee->data;
    struct js_hit hit;
    freshen(watcher);
    enum js_reaction reaction =
        js_coverage_react(coverage, &thread->covered, &stop->registers, &hit);
    if (reaction == JS_HIT && coverage->is_reporting)
        report_hit(watcher, stop, &hit);
    if (reaction == JS_NEWS || coverage->is_suspended || !js_throttle_charge(&watcher->throttle))
        return;
    start(watcher);
    js_say_gap(&watcher->request->messages,
               "the place, or compiled code that holds it, runs too often. It is throttled: hits "
               "are skipped for a second at a time");
    set_suspended(watcher, true);
}

static void serve(struct watcher *watcher, struct js_tracee_event *event)
{
    const struct thread *thread = event->tracee ? event->tracee->data : nullptr;
    if (!thread)
        return;
    if (event->kind == JS_STARTED) {
        event->created->data = new_thread(thread->covered.is_compiler);
        arm(watcher, event->created);
        return;
    }
    if (event->kind == JS_TRAPPED)
        serve_trap(watcher, event);
    if (is_unsettled(event->tracee)) {
        g_autoptr(GHashTable) threads = list_java_threads(watcher);
        examine(watcher, threads, event->tracee, event);
    }
    /* The thread may be about to publish what it has just reported, so it waits for all the traps.
     */
    if (watcher->coverage.has_new_plan)
        arm_all(watcher);
    arm(watcher, event->tracee);
}

static bool attach(struct watcher *watcher)
{
    constexpr int MAX_TRIES = 100;
    watcher->tracees =
        js_tracees_attach(watcher->runtime->target->pid, free_thread, watcher->error);
    g_autoptr(GHashTable) threads = nullptr;
    for (int i = 0; watcher->tracees && !threads && i < MAX_TRIES; i++)
        threads = list_java_threads(watcher);
    if (!threads)
        return js_corrupt(watcher->error, "the JVM's list of threads cannot be read");
    g_autoptr(GPtrArray) tracees = js_tracees_list(watcher->tracees);
    for (guint i = 0; i < tracees->len; i++) {
        struct js_tracee *tracee = tracees->pdata[i];
        struct thread *thread = tracee->data = new_thread(false);
        const struct jitscope_thread *java = java_thread_of(threads, tracee);
        thread->covered.is_compiler =
            java && js_coverage_is_compiler(&watcher->coverage, java->handle);
    }
    /* The first search was slow, so no thread was traced. This one finds what has come since. */
    watcher->coverage.is_suspended = true;
    arm_all(watcher);
    js_coverage_search(&watcher->coverage);
    js_throttle_start(&watcher->throttle);
    set_suspended(watcher, false);
    return !*watcher->error;
}

static bool check_place(const struct watcher *watcher)
{
    const struct js_points *points = &watcher->coverage.points;
    const struct js_location_spec *spec = points->spec;
    if (points->all->len)
        return true;
    if (!points->has_class)
        js_say(points->messages, "no loaded class has %s yet, so the watch waits for one",
               spec->name);
    else if (spec->line)
        js_say(points->messages,
               "line %d has no code in the loaded classes of %s, so the watch waits for another",
               spec->line, spec->name);
    else
        return js_fail(watcher->error, JITSCOPE_ERROR_NOT_FOUND,
                       "there is no method %s with bytecode. For an inherited method, name the "
                       "class that declares it",
                       spec->name);
    return true;
}

static void run(struct watcher *watcher)
{
    while (!watcher->is_over && !*watcher->error && !watcher->request->must_stop) {
        if (g_get_monotonic_time() >= watcher->next_tick)
            tick(watcher);
        struct js_tracee_event event;
        js_tracees_wait(watcher->tracees, &event);
        watcher->is_over = event.kind == JS_PROCESS_ENDED;
        serve(watcher, &event);
        js_tracees_resume(&event);
        watcher->request->on_resume(watcher->request->context);
    }
    js_throttle_summarize(&watcher->throttle, watcher->hits, &watcher->request->messages);
    if (!watcher->coverage.points.all->len && !watcher->hits && !*watcher->error)
        js_say_gap(&watcher->request->messages, "no class with that place was loaded");
}

bool js_run_watch(struct js_watch_request *request, js_error **error)
{
    struct js_runtime *runtime = request->walker->runtime;
    if (runtime->code->owns != hs_owns)
        return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "only a HotSpot JVM can be watched");
    struct watcher watcher = {request, runtime, .error = error};
    JS_USE_EPOCH(runtime, &watcher.epoch);
    runtime->threads->describe_sampling(runtime, &watcher.sampling);
    if (js_coverage_init(&watcher.coverage, request->walker, &request->spec, &request->messages,
                         error) &&
        check_place(&watcher) && attach(&watcher))
        run(&watcher);
    g_clear_pointer(&watcher.tracees, js_tracees_free);
    js_coverage_clear(&watcher.coverage);
    js_epoch_clear(&watcher.epoch);
    return !*error;
}
