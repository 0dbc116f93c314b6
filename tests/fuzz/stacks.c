/* Walks one thread, and shows its frames, locks and variables. */
#include "text/stacks.h"
#include "edits.h"
#include "threads/locks.h"
#include "threads/thread_list.h"

constexpr int VIRTUAL_SUBJECT = 1 << 16;
constexpr int MAX_EXPLAINED = 4;

/* Finding the virtual threads is slow, so only their own subjects do it. */
static GPtrArray *list_threads(jitscope_vm *vm, uint64_t subject)
{
    GPtrArray *threads = g_ptr_array_new();
    js_error *error = nullptr;
    js_list_threads(vm->runtime,
                    JITSCOPE_NATIVE | (subject & VIRTUAL_SUBJECT ? JITSCOPE_VIRTUAL : 0), threads,
                    &error);
    if (!succeeds(error))
        g_ptr_array_set_size(threads, 0);
    return threads;
}

void list_subjects(jitscope_vm *vm, GArray *subjects)
{
    g_autoptr(GPtrArray) threads = list_threads(vm, VIRTUAL_SUBJECT);
    for (guint i = 0; i < threads->len; i++) {
        const jitscope_thread *thread = threads->pdata[i];
        uint64_t subject = i | (thread->is_virtual ? VIRTUAL_SUBJECT : 0);
        if (thread->is_virtual || thread->anchor.sp || thread->may_run_java)
            g_array_append_val(subjects, subject);
    }
}

static void is_prepared(const struct js_stacks *, guint, GString *)
{
}

static void report(jitscope_vm *vm, jitscope_thread *thread)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_ptr_array_add(chosen, thread);
    struct js_stacks stacks = {vm->runtime, JITSCOPE_NATIVE | JITSCOPE_LOCALS, chosen, is_prepared,
                               .crash = nullptr};
    GString *out = g_string_new(nullptr);
    (thread->walked.frame_count % 2 ? js_append_stacks_json : js_append_stacks_text)(out, &stacks);
    check_text(g_string_free(out, false));
}

void decode(jitscope_vm *vm, uint64_t subject)
{
    g_autoptr(GPtrArray) threads = list_threads(vm, subject);
    if (subject % VIRTUAL_SUBJECT >= threads->len)
        return;
    jitscope_thread *thread = threads->pdata[subject % VIRTUAL_SUBJECT];
    js_identify_thread(vm->runtime, thread);
    size_t count = jitscope_thread_walk(vm, thread);
    js_find_locks(&vm->walker, thread);
    report(vm, thread);
    for (size_t i = count / 2; i < MIN(count / 2 + MAX_EXPLAINED, count); i++) {
        char *text = nullptr;
        succeeds(jitscope_explain_frame(vm, jitscope_thread_frame(thread, i), &text));
        check_text(text);
    }
}
