/*
 * Public functions for the output of `jitscope stack`. They pause the JVM as briefly as they can.
 */
#include "api/vm.h"
#include "text/stacks.h"
#include "threads/blocked.h"
#include "threads/crash.h"
#include "threads/holders.h"
#include "threads/locks.h"
#include "threads/safepoints.h"
#include "threads/thread_list.h"

struct request {
    struct js_stacks stacks;
    jitscope_vm *vm;
    unsigned options; /* has JITSCOPE_LOCALS if any variable is read, even by an expression */
    const char *const *selectors; /* nullptr for all threads */
    GPtrArray *chosen;
    guint walked, fetched; /* how many of CHOSEN are walked, and how many prefetched */
    bool may_run_on;       /* busy threads may be run to their next safepoints */
    bool is_last_round;    /* a thread that wakes is walked again, and the others are not */
    bool has_walked_again;
    bool has_no_virtual_deadlock; /* as found just before the pause */
    FILE *file;                   /* nullptr if the text is returned as a string */
    GString *out;                 /* with a FILE, only a buffer on the way to it */
    GArray *deferred;             /* js_spans of text to write once the JVM is resumed */
    struct js_arena text;         /* holds the bytes of DEFERRED */
    js_error **error;
};

static bool is_selected(const struct jitscope_thread *thread, const char *selector)
{
    char tid[16];
    g_snprintf(tid, sizeof tid, "%d", thread->tid);
    return g_strcmp0(thread->name, selector) == 0 || (thread->tid && strcmp(tid, selector) == 0) ||
           (thread->mounted && is_selected(thread->mounted, selector));
}

static bool selects_any(const char *selector, const GPtrArray *threads)
{
    for (guint i = 0; i < threads->len; i++) {
        if (is_selected(threads->pdata[i], selector))
            return true;
    }
    return false;
}

static bool choose_threads(const struct request *request, const GPtrArray *all)
{
    jitscope_vm *vm = request->vm;
    for (guint i = 0; i < all->len; i++) {
        const char *const *selector = request->selectors;
        while (selector && *selector && !is_selected(all->pdata[i], *selector))
            selector++;
        if (!selector || *selector)
            g_ptr_array_add(request->chosen, all->pdata[i]);
    }
    for (const char *const *selector = request->selectors; selector && *selector; selector++) {
        if (selects_any(*selector, request->chosen))
            continue;
        g_autofree char *message = g_strdup_printf(
            "no thread has the name or id \"%s\". Leave out --thread to see them all", *selector);
        if (!request->chosen->len)
            return js_fail(request->error, JITSCOPE_ERROR_NOT_FOUND, "%s", message);
        js_target_warn(vm->target, "%s", message);
        vm->runtime->is_partial = true;
    }
    return request->chosen->len ||
           js_fail(request->error, JITSCOPE_ERROR_NOT_READY,
                   "the JVM in %s has no threads: it is still starting, or has shut down",
                   vm->target->description);
}

static void walk_up_to(struct request *request, guint end)
{
    jitscope_vm *vm = request->vm;
    for (; request->walked < end; request->walked++) {
        if (request->walked == request->fetched) {
            if (request->walked && request->options & JITSCOPE_LOCALS)
                js_target_drop_pages(vm->target); /* so that their memory is reused */
            request->fetched = js_prefetch_stacks(vm->target, request->chosen, request->walked);
        }
        struct jitscope_thread *thread = request->chosen->pdata[request->walked];
        js_find_locks(&vm->walker, thread);
        if (request->is_last_round && js_walk_again_if_woken(vm, thread)) {
            request->has_walked_again = true;
            js_find_locks(&vm->walker, thread);
        }
    }
}

/*
 * Walks the chosen threads that are neither blocked nor in native code. Returns whether any walk is
 * incomplete, as when a thread is caught halfway through a deoptimization.
 */
static bool walk_busy_threads(const struct request *request)
{
    bool has_gap = false;
    for (guint i = 0; i < request->chosen->len; i++) {
        struct jitscope_thread *thread = request->chosen->pdata[i];
        if (thread->handle && !thread->is_blocked && !thread->is_in_native) {
            js_find_locks(&request->vm->walker, thread);
            has_gap |= thread->problem != nullptr;
        }
    }
    return has_gap;
}

static bool list_threads(struct request *request, js_blocked_threads *blocked, GPtrArray *all)
{
    g_ptr_array_set_size(all, 0);
    g_ptr_array_set_size(request->chosen, 0);
    request->walked = request->fetched = 0;
    if (!js_list_threads(request->vm->runtime, request->options, all, request->error))
        return false;
    if (blocked)
        js_blocked_threads_share_traces(blocked, all);
    js_identify_threads(request->vm->runtime, all);
    return choose_threads(request, all);
}

/*
 * Lists, chooses and walks the threads. With JITSCOPE_LOCALS most walks are left to
 * prepare_thread(), so that each stack is fetched once for both its frames and its locals. Returns
 * false on an error, or if MAY_RETRY and another pause may give a more complete stack.
 */
static bool read_threads(struct request *request, js_blocked_threads *blocked, bool may_retry)
{
    jitscope_vm *vm = request->vm;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    if (!list_threads(request, blocked, all))
        return false;
    if (request->may_run_on && js_run_to_safepoints(&vm->walker, request->chosen) &&
        !(js_pause_threads(vm, nullptr, request->error) && list_threads(request, nullptr, all)))
        return false;
    if (may_retry && walk_busy_threads(request))
        return false;
    if (!(request->options & JITSCOPE_LOCALS))
        walk_up_to(request, request->chosen->len);
    g_autoptr(js_error) problem = nullptr;
    if (!js_find_holders(&vm->walker, all, request->chosen, !request->has_no_virtual_deadlock,
                         &problem) &&
        !js_is_collecting(vm->runtime)) {
        /* An earlier warning, such as one about a missing file, has named the cause already. */
        js_target_warn(vm->target, "a deadlock may be missing: %s",
                       vm->target->warnings->len ? "cannot list the virtual threads"
                                                 : problem->message);
        vm->runtime->is_partial = true;
    }
    struct jitscope_thread *first = request->chosen->pdata[0];
    request->stacks.crash = first->final_signal ? js_examine_crash(&vm->walker, first) : nullptr;
    return true;
}

static void drop_text(struct request *request)
{
    g_string_truncate(request->out, 0);
    g_array_set_size(request->deferred, 0);
    js_arena_reset(&request->text);
}

static void make_text(struct request *request)
{
    drop_text(request);
    if (request->options & JITSCOPE_JSON)
        js_append_stacks_json(request->out, &request->stacks);
    else
        js_append_stacks_text(request->out, &request->stacks);
}

/*
 * Pauses the JVM and reads its threads. A thread that was not stopped and has run may have changed
 * anything, so then everything is read again in a new round. After MAX_ROUNDS, blocked threads are
 * stopped too. Threads in system calls that a stop would disturb are stopped only as they wake, so
 * if they keep waking for too long, the last round settles for stacks that are each right.
 */
static void pause_and_read(struct request *request, bool needs_pause_for_text)
{
    constexpr int MAX_ROUNDS = 3;
    constexpr int MAX_RETRIES = 30;
    constexpr int MAX_TOTAL_PAUSE = G_USEC_PER_SEC;
    constexpr int RETRY_DELAY = 200;
    jitscope_vm *vm = request->vm;
    bool is_plain = !(request->options & (JITSCOPE_NATIVE | JITSCOPE_VIRTUAL | JITSCOPE_LOCALS));
    bool can_run = js_vm_can_run(vm);
    request->has_no_virtual_deadlock = can_run && !request->selectors &&
                                       !(request->options & JITSCOPE_VIRTUAL) &&
                                       js_rule_out_virtual_deadlock(vm);
    g_autoptr(js_blocked_threads) blocked =
        is_plain ? js_blocked_threads_find(vm->runtime) : nullptr;
    if (blocked && !request->selectors)
        js_blocked_threads_walk(blocked, &vm->walker, request->options);
    if (can_run && needs_pause_for_text)
        js_prepare_breakpoints(vm->runtime);
    gint64 paused_for = 0;
    for (int round = 0, retries = 0;;) {
        gint64 start = g_get_monotonic_time();
        if (round == MAX_ROUNDS)
            g_clear_pointer(&blocked, js_blocked_threads_free);
        if (!js_pause_threads(vm, blocked ? js_blocked_threads_tids(blocked) : nullptr,
                              request->error))
            return;
        request->may_run_on = can_run && needs_pause_for_text && round == 0;
        request->is_last_round = round > MAX_ROUNDS && paused_for >= MAX_TOTAL_PAUSE;
        bool may_retry = can_run && retries < MAX_RETRIES && paused_for < MAX_TOTAL_PAUSE &&
                         !js_is_collecting(vm->runtime);
        if (!read_threads(request, blocked, may_retry)) {
            if (*request->error)
                return;
            jitscope_resume(vm);
            retries++;
            paused_for += g_get_monotonic_time() - start;
            g_usleep(RETRY_DELAY);
            continue;
        }
        if (needs_pause_for_text)
            make_text(request);
        bool has_woken = js_target_stop_woken(vm->target, 0) || request->has_walked_again;
        if ((!blocked || js_blocked_threads_have_not_run(blocked)) && !has_woken)
            return;
        if (request->is_last_round) {
            js_target_warn(vm->target,
                           "threads in JNI code kept waking from system calls that a "
                           "stop would disturb, so their stacks may be of other moments");
            vm->runtime->is_partial = true;
            return;
        }
        paused_for += g_get_monotonic_time() - start;
        round++;
    }
}

/*
 * Walks thread INDEX, and flushes the text so far. A slow reader must not prolong the pause, so the
 * text is deferred while the JVM is paused. A failed write shows in the FILE's error flag.
 */
static void prepare_thread(const struct js_stacks *stacks, guint index, GString *out)
{
    enum { FLUSH_SIZE = 64 << 10 };
    struct request *request = (struct request *)stacks;
    jitscope_vm *vm = request->vm;
    walk_up_to(request, index + 1);
    if (!request->file || out->len < FLUSH_SIZE)
        return;
    if (vm->target->is_paused && vm->target->is_live) {
        struct js_span text = {0, out->len, js_arena_copy(&request->text, out->str, out->len)};
        g_array_append_val(request->deferred, text);
    } else {
        fwrite(out->str, 1, out->len, request->file);
    }
    g_string_truncate(out, 0);
}

/* The caller has paused the JVM. Each round stops at least one more thread, so the loop ends. */
static void read_in_callers_pause(struct request *request)
{
    struct js_target *target = request->vm->target;
    js_target_stop_woken(target, 0);
    do {
        if (target->is_live)
            js_target_drop_pages(target);
        if (read_threads(request, nullptr, false))
            make_text(request);
    } while (!*request->error && js_target_stop_woken(target, 0));
}

static void warn_of_unresolved(jitscope_vm *vm, const struct js_printed *printed)
{
    for (; printed && printed->text; printed++) {
        if (!printed->has_resolved)
            js_target_warn(vm->target, "no frame has the names in `%s`. See --locals for the names",
                           printed->text);
        vm->runtime->is_partial |= !printed->has_resolved;
    }
}

/* On return, OUT holds the text that has not been written to FILE. */
static jitscope_error *report(jitscope_vm *vm, const struct jitscope_stack_query *query,
                              GString *out, FILE *file, size_t *incomplete)
{
    js_error *error = nullptr;
    JS_USE_EPOCH(vm->runtime, js_report_epoch(vm));
    struct js_printed *printed =
        query->expressions && *query->expressions
            ? js_parse_printed(query->expressions, &vm->runtime->epoch->arena, &error)
            : nullptr;
    if (error)
        return error;
    unsigned options = query->options;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_autoptr(GArray) deferred = g_array_new(false, false, sizeof(struct js_span));
    bool has_locals = options & JITSCOPE_LOCALS || printed;
    struct request request = {
        .stacks = {vm->runtime, options, threads, prepare_thread, .printed = printed},
        .vm = vm,
        .options = options | (has_locals ? JITSCOPE_LOCALS : JS_NAMES_ONLY),
        .selectors = query->threads && *query->threads ? query->threads : nullptr,
        .chosen = threads,
        .file = file,
        .out = out,
        .deferred = deferred,
        .error = &error};
    if (vm->target->is_paused) {
        read_in_callers_pause(&request);
    } else {
        pause_and_read(&request, has_locals);
        jitscope_resume(vm);
        if (!error && !has_locals)
            make_text(&request);
    }
    for (guint i = 0; file && i < deferred->len && !error; i++) {
        const struct js_span *text = &g_array_index(deferred, struct js_span, i);
        fwrite(text->bytes, 1, text->size, file);
    }
    js_arena_clear(&request.text);
    if (error)
        return error;

    warn_of_unresolved(vm, printed);
    *incomplete = 0;
    for (guint i = 0; i < threads->len; i++)
        *incomplete += ((struct jitscope_thread *)threads->pdata[i])->problem != nullptr;
    return nullptr;
}

jitscope_error *jitscope_report_stacks(jitscope_vm *vm, unsigned options, const char *thread,
                                       char **text, size_t *incomplete)
{
    g_autoptr(GString) out = g_string_new(nullptr);
    struct jitscope_stack_query query = {options, .threads = (const char *[]){thread, nullptr}};
    js_error *error = report(vm, &query, out, nullptr, incomplete);
    if (!error)
        *text = g_string_free(g_steal_pointer(&out), false);
    return error;
}

jitscope_error *jitscope_query_stacks(jitscope_vm *vm, const struct jitscope_stack_query *query,
                                      FILE *file, size_t *incomplete)
{
    g_autoptr(GString) out = g_string_new(nullptr);
    js_error *error = report(vm, query, out, file, incomplete);
    if (!error && (fwrite(out->str, 1, out->len, file) < out->len || fflush(file) || ferror(file)))
        js_fail_errno(&error, "cannot write the output");
    return error;
}

jitscope_error *jitscope_print_stacks(jitscope_vm *vm, unsigned options, const char *thread,
                                      FILE *file, size_t *incomplete)
{
    struct jitscope_stack_query query = {options, .threads = (const char *[]){thread, nullptr}};
    return jitscope_query_stacks(vm, &query, file, incomplete);
}
