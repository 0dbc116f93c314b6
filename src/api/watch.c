/* Public functions for a watch. Its thread formats each hit, and queues the text for the caller. */
#include <jitscope_watch.h>

#include "api/vm.h"
#include "text/stacks.h"
#include "threads/thread_list.h"
#include "watch/watcher.h"

constexpr size_t MAX_QUEUED_BYTES = 64 << 20;

struct event {
    enum jitscope_watch_event kind;
    char *text;
};

struct jitscope_watch {
    struct js_watch_request request;
    struct js_arena expressions;
    struct js_stacks format;
    const struct js_expression *condition;
    char *latest; /* the text of a hit whose thread is still stopped, or nullptr */
    uint64_t count, printed, dropped, undecided;

    GThread *thread;
    GAsyncQueue *outcome; /* gets the watch itself once it has started, or else a js_error */
    bool has_started;
    GAsyncQueue *events;
    atomic_size_t queued_bytes;
    struct event *current;
};

static void free_event(gpointer data)
{
    if (data)
        g_free(((struct event *)data)->text);
    g_free(data);
}

/* Takes TEXT, which may be nullptr. */
static void queue(jitscope_watch *watch, enum jitscope_watch_event kind, char *text)
{
    watch->queued_bytes += text ? strlen(text) : 0;
    g_async_queue_push(watch->events, g_memdup2(&(struct event){kind, text}, sizeof(struct event)));
}

static void queue_message(void *watch, bool is_gap, const char *text)
{
    queue(watch, is_gap ? JITSCOPE_WATCH_GAP : JITSCOPE_WATCH_NOTE, g_strdup(text));
}

static void note_start(void *context)
{
    jitscope_watch *watch = context;
    watch->has_started = true;
    g_async_queue_push(watch->outcome, watch);
}

static bool meets_condition(jitscope_watch *watch, const struct jitscope_frame *frame)
{
    g_autoptr(js_error) error = nullptr;
    struct jitscope_value value =
        js_evaluate_expression(watch->format.runtime, frame, watch->condition, &error).value;
    if (!error && value.kind == JITSCOPE_BOOLEAN)
        return value.as.integer;
    const char *reason = value.kind == JITSCOPE_UNAVAILABLE ? value.as.reason : "it is no boolean";
    if (!watch->undecided++)
        js_say_gap(&watch->request.messages, "a hit is left out, since its condition fails: %s",
                   error ? error->message : reason);
    return false;
}

static void print_hit(jitscope_watch *watch, struct jitscope_thread *thread, gint64 time)
{
    struct js_runtime *runtime = watch->format.runtime;
    struct js_messages *messages = &watch->request.messages;
    GString *out = g_string_new(nullptr);
    js_identify_thread(runtime, thread);
    struct js_hit_report hit = {thread, time,
                                watch->request.wants_stack ? thread->walked.frame_count : 1};
    (watch->format.options & JITSCOPE_JSON ? js_append_hit_json
                                           : js_append_hit_text)(out, &watch->format, &hit);
    watch->latest = g_string_free(out, false);
    watch->printed++;
    if (watch->request.wants_stack && thread->problem)
        js_say_gap(messages, "the stack of a hit is incomplete");
    for (const struct js_printed *each = watch->format.printed; each && each->text; each++) {
        if (!each->has_resolved)
            js_say_gap(messages, "%s has a name that is unknown at this place", each->text);
    }
}

static bool take_hit(void *context, struct jitscope_thread *thread)
{
    jitscope_watch *watch = context;
    gint64 time = g_get_real_time();
    if (!thread->walked.frame_count) {
        js_say_gap(&watch->request.messages, "the frame of a hit cannot be read: %s",
                   thread->problem ?: "it is no Java frame");
        return true;
    }
    if (watch->condition && !meets_condition(watch, thread->walked.frames))
        return true;
    if (watch->queued_bytes < MAX_QUEUED_BYTES)
        print_hit(watch, thread, time);
    else if (!watch->dropped++)
        js_say_gap(&watch->request.messages, "hits are skipped: the output is read too slowly");
    return !watch->count || watch->printed < watch->count;
}

/* Waking the caller any sooner could take the processor from us, and prolong the stop. */
static void queue_latest(void *context)
{
    jitscope_watch *watch = context;
    if (watch->latest)
        queue(watch, JITSCOPE_WATCH_HIT, g_steal_pointer(&watch->latest));
}

static gpointer watching_thread_main(gpointer data)
{
    jitscope_watch *watch = data;
    struct js_messages *messages = &watch->request.messages;
    js_error *error = nullptr;
    js_run_watch(&watch->request, &error);
    if (!watch->has_started) {
        js_fail(&error, JITSCOPE_ERROR_NOT_FOUND, "the JVM ended before the watch began");
        g_async_queue_push(watch->outcome, error);
        return nullptr;
    }
    if (error)
        js_say_gap(messages, "the watch ends early: %s", error->message);
    jitscope_error_free(error);
    if (watch->undecided > 1)
        js_say_gap(messages, "the condition failed at %" PRIu64 " hits", watch->undecided);
    if (watch->dropped)
        js_say_gap(messages, "skipped %" PRIu64 " hits for slow output", watch->dropped);
    queue(watch, JITSCOPE_WATCH_END, nullptr);
    return nullptr;
}

static bool parse_query(jitscope_watch *watch, const struct jitscope_watch_query *query,
                        js_error **error)
{
    struct js_arena *arena = &watch->expressions;
    js_parse_location_spec(query->place, &watch->request.spec, error);
    if (query->expressions && *query->expressions)
        watch->format.printed = js_parse_printed(query->expressions, arena, error);
    else
        watch->format.options |= JITSCOPE_LOCALS;
    if (query->condition && !*error)
        watch->condition =
            js_parse_expression(js_arena_string(arena, query->condition), arena, error);
    return !*error;
}

static js_error *start(jitscope_watch *watch)
{
    js_error *error = nullptr;
    g_autoptr(GError) failure = nullptr;
    watch->thread = g_thread_try_new("jitscope-watch", watching_thread_main, watch, &failure);
    if (!watch->thread) {
        js_fail(&error, JITSCOPE_ERROR_SYSTEM, "%s", failure->message);
        return error;
    }
    gpointer outcome = g_async_queue_pop(watch->outcome);
    return outcome == watch ? nullptr : outcome;
}

jitscope_error *jitscope_watch_create(jitscope_vm *vm, const struct jitscope_watch_query *query,
                                      jitscope_watch **result)
{
    js_error *error = nullptr;
    jitscope_watch *watch = g_new(jitscope_watch, 1);
    *watch = (jitscope_watch){
        .request = {.walker = &vm->walker,
                    .wants_stack = query->wants_stack,
                    .messages = {.deliver = queue_message, .context = watch},
                    .on_start = note_start,
                    .on_hit = take_hit,
                    .on_resume = queue_latest,
                    .context = watch},
        .format = {.runtime = vm->runtime, .options = query->wants_json ? JITSCOPE_JSON : 0},
        .count = query->count,
        .outcome = g_async_queue_new(),
        .events = g_async_queue_new_full(free_event),
    };
    if (parse_query(watch, query, &error) && js_begin_following(vm, &error))
        error = start(watch);
    if (error)
        jitscope_watch_destroy(watch);
    else
        *result = watch;
    return error;
}

void jitscope_watch_stop(jitscope_watch *watch)
{
    watch->request.must_stop = true;
    if (watch->thread)
        g_thread_join(g_steal_pointer(&watch->thread));
}

void jitscope_watch_destroy(jitscope_watch *watch)
{
    if (!watch)
        return;
    jitscope_watch_stop(watch);
    free_event(watch->current);
    g_async_queue_unref(watch->events);
    g_async_queue_unref(watch->outcome);
    js_messages_clear(&watch->request.messages);
    js_arena_clear(&watch->expressions);
    g_free(watch->request.spec.name);
    g_free(watch);
}

enum jitscope_watch_event jitscope_watch_next(jitscope_watch *watch, double seconds,
                                              const char **text)
{
    constexpr double MAX_SECONDS = 1e6;
    if (!watch->current || watch->current->kind != JITSCOPE_WATCH_END) {
        free_event(watch->current);
        double timeout = (seconds > 0 ? MIN(seconds, MAX_SECONDS) : 0) * G_USEC_PER_SEC;
        watch->current = g_async_queue_timeout_pop(watch->events, (guint64)timeout);
    }
    *text = watch->current ? watch->current->text : nullptr;
    watch->queued_bytes -= *text ? strlen(*text) : 0;
    return watch->current ? watch->current->kind : JITSCOPE_WATCH_NOTHING;
}
