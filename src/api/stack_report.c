/* The output of `jitscope stack`. It holds the JVM still for as short a time as it can. */
#include "api/vm.h"
#include "text/stacks.h"
#include "walk/locks.h"
#include "walk/sleepers.h"
#include "walk/threads.h"

struct request {
    struct js_stacks stacks;
    jitscope_vm *vm;
    unsigned options;
    const char *selector;
    GPtrArray *chosen;
    guint walked, fetched; /* of those */
    FILE *file;            /* nullptr if the text is wanted whole */
    GArray *held;          /* js_spans of the text, until the JVM runs again */
    struct js_arena text;
    js_error **error;
};

static bool is_selected(const struct jitscope_thread *thread, const char *selector)
{
    char tid[16];
    g_snprintf(tid, sizeof tid, "%d", thread->tid);
    return g_strcmp0(thread->name, selector) == 0 || (thread->tid && strcmp(tid, selector) == 0) ||
           (thread->mounted && is_selected(thread->mounted, selector));
}

static bool choose_threads(const struct request *request, js_sleepers *sleepers)
{
    jitscope_vm *vm = request->vm;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    if (!js_list_threads(vm->runtime, request->options, all, request->error))
        return false;
    if (sleepers)
        js_sleepers_hand_over(sleepers, all);
    js_identify_threads(vm->runtime, all);
    for (guint i = 0; i < all->len; i++) {
        if (!request->selector || is_selected(all->pdata[i], request->selector))
            g_ptr_array_add(request->chosen, all->pdata[i]);
    }
    if (request->selector && !request->chosen->len)
        return js_fail(request->error, JITSCOPE_ERROR_NOT_FOUND,
                       "no thread has the name or id \"%s\". Leave out --thread to see them all",
                       request->selector);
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
                js_target_drop_pages(vm->target); /* so that the same memory serves again */
            request->fetched = js_prefetch_stacks(vm->target, request->chosen, request->walked, 0);
        }
        js_walk_thread(&vm->walker, request->chosen->pdata[request->walked]);
        js_find_locks(vm->runtime, request->chosen->pdata[request->walked]);
    }
}

/* Locals are read as they are written, so then each stack is walked just before, and read once. */
static bool read_threads(struct request *request, js_sleepers *sleepers)
{
    g_ptr_array_set_size(request->chosen, 0);
    request->walked = request->fetched = 0;
    if (!choose_threads(request, sleepers))
        return false;
    if (!(request->options & JITSCOPE_LOCALS))
        walk_up_to(request, request->chosen->len);
    return true;
}

/* A sleeper that wakes is stopped too, and as it may have changed anything, all is read again. */
static void pause_and_read(struct request *request)
{
    constexpr int MAX_ROUNDS = 3;
    jitscope_vm *vm = request->vm;
    js_begin_look(vm);
    bool is_plain = !(request->options & (JITSCOPE_NATIVE | JITSCOPE_VIRTUAL | JITSCOPE_LOCALS));
    g_autoptr(js_sleepers) sleepers = is_plain ? js_sleepers_find(vm->runtime) : nullptr;
    if (sleepers && !request->selector)
        js_sleepers_walk(sleepers, &vm->walker, request->options);
    for (int round = 0;; round++) {
        if (round == MAX_ROUNDS)
            g_clear_pointer(&sleepers, js_sleepers_free);
        if (!js_pause_within_look(vm, sleepers ? js_sleepers_tids(sleepers) : nullptr,
                                  request->error) ||
            !read_threads(request, sleepers) || !sleepers || js_sleepers_slept_on(sleepers))
            return;
    }
}

/* A slow reader of our output must not keep the JVM waiting. A failure stays in the FILE. */
static void prepare(const struct js_stacks *stacks, guint index, GString *out)
{
    enum { ENOUGH = 64 << 10 };
    struct request *request = (struct request *)stacks;
    jitscope_vm *vm = request->vm;
    walk_up_to(request, index + 1);
    if (!request->file || out->len < ENOUGH)
        return;
    if (vm->is_paused && vm->target->is_live) {
        struct js_span text = {0, out->len, js_arena_copy(&request->text, out->str, out->len)};
        g_array_append_val(request->held, text);
    } else {
        fwrite(out->str, 1, out->len, request->file);
    }
    g_string_truncate(out, 0);
}

/* With a FILE, OUT is only a buffer on the way to it, and ends with the rest. */
static jitscope_error *report(jitscope_vm *vm, unsigned options, const char *thread, GString *out,
                              FILE *file, size_t *incomplete)
{
    js_error *error = nullptr;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(struct js_span));
    bool is_ours = !vm->is_paused;
    bool reads_on = options & JITSCOPE_LOCALS;
    struct request request = {.stacks = {vm->runtime, options, threads, prepare},
                              .vm = vm,
                              .options = options | (reads_on ? 0 : JS_NAMES_ONLY),
                              .selector = thread,
                              .chosen = threads,
                              .file = file,
                              .held = held,
                              .error = &error};
    if (is_ours)
        pause_and_read(&request);
    else
        read_threads(&request, nullptr);
    js_resume_if(vm, is_ours && (error || !reads_on));
    if (error)
        return error;

    if (options & JITSCOPE_JSON)
        js_append_stacks_json(out, &request.stacks);
    else
        js_append_stacks_text(out, &request.stacks);
    js_resume_if(vm, is_ours);
    for (guint i = 0; i < held->len; i++) {
        const struct js_span *text = &g_array_index(held, struct js_span, i);
        fwrite(text->bytes, 1, text->size, file);
    }
    js_arena_clear(&request.text);

    *incomplete = 0;
    for (guint i = 0; i < threads->len; i++)
        *incomplete += ((struct jitscope_thread *)threads->pdata[i])->problem != nullptr;
    return nullptr;
}

jitscope_error *jitscope_report_stacks(jitscope_vm *vm, unsigned options, const char *thread,
                                       char **text, size_t *incomplete)
{
    g_autoptr(GString) out = g_string_new(nullptr);
    js_error *error = report(vm, options, thread, out, nullptr, incomplete);
    if (!error)
        *text = g_string_free(g_steal_pointer(&out), false);
    return error;
}

jitscope_error *jitscope_print_stacks(jitscope_vm *vm, unsigned options, const char *thread,
                                      FILE *file, size_t *incomplete)
{
    g_autoptr(GString) out = g_string_new(nullptr);
    js_error *error = report(vm, options, thread, out, file, incomplete);
    if (!error && (fwrite(out->str, 1, out->len, file) < out->len || fflush(file) || ferror(file)))
        js_fail_errno(&error, "cannot write the output");
    return error;
}
