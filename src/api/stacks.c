/* Public functions for threads and frames. */
#include "api/vm.h"
#include "threads/thread_list.h"
#include "walk/frame_names.h"

jitscope_error *jitscope_threads(jitscope_vm *vm, unsigned options,
                                 jitscope_thread *const **threads, size_t *count)
{
    js_error *error = nullptr;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    if (js_target_stop_woken(vm->target, 0))
        js_target_drop_pages(vm->target);
    if (!js_require_pause(vm->target, &error) ||
        !js_list_threads(vm->runtime, options, list, &error))
        return error;
    js_identify_threads(vm->runtime, list);
    *threads = js_arena_copy(&vm->runtime->epoch->arena, list->pdata, list->len * sizeof(gpointer));
    *count = list->len;
    return nullptr;
}

int jitscope_thread_id(const jitscope_thread *thread)
{
    return thread->tid;
}

const char *jitscope_thread_name(const jitscope_thread *thread)
{
    return thread->name;
}

const char *jitscope_thread_state(const jitscope_thread *thread)
{
    return thread->state;
}

bool js_walk_again_if_woken(jitscope_vm *vm, struct jitscope_thread *thread)
{
    if (!thread->tid || !js_target_stop_woken(vm->target, thread->tid))
        return false;
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    js_target_drop_pages(vm->target);
    js_list_threads(vm->runtime, thread->options & ~JITSCOPE_VIRTUAL, list, &error);
    thread->walked = (struct js_stack_trace){};
    thread->problem = "the thread has ended";
    for (guint i = 0; i < list->len; i++) {
        const struct jitscope_thread *now = list->pdata[i];
        if (now->tid == thread->tid) {
            *thread = *now;
            js_identify_thread(vm->runtime, thread);
            js_walk_thread(&vm->walker, thread);
        }
    }
    return true;
}

size_t jitscope_thread_walk(jitscope_vm *vm, jitscope_thread *thread)
{
    if (vm->target->is_paused && !thread->is_walked) {
        js_walk_thread(&vm->walker, thread);
        js_walk_again_if_woken(vm, thread);
    } else if (!thread->is_walked) {
        thread->problem = "the JVM was resumed before this thread was walked";
    }
    return thread->walked.frame_count;
}

const jitscope_frame *jitscope_thread_frame(const jitscope_thread *thread, size_t index)
{
    return index < thread->walked.frame_count ? &thread->walked.frames[index] : nullptr;
}

const char *jitscope_thread_problem(const jitscope_thread *thread)
{
    return thread->problem;
}

enum jitscope_frame_kind jitscope_frame_kind(const jitscope_frame *frame)
{
    return frame->machine->kind;
}

uint64_t jitscope_frame_pc(const jitscope_frame *frame)
{
    return frame->machine->pc;
}

const struct jitscope_position *jitscope_frame_position(const jitscope_frame *frame)
{
    const struct js_scope *scope = js_frame_scope(frame);
    return scope ? &scope->position : nullptr;
}

const char *jitscope_frame_symbol(jitscope_vm *vm, const jitscope_frame *frame)
{
    const char *symbol = js_frame_name(vm->runtime, frame);
    /* Copy a native function's name: it belongs to a module, which the next report drops. */
    return symbol && !frame->machine->site ? js_arena_string(&vm->runtime->epoch->arena, symbol)
                                           : symbol;
}
