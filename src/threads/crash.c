#include "threads/crash.h"

#include "target/module.h"

/* glibc's __abort_msg points to a 32-bit size and then the message that it aborted with. */
static const char *abort_message(struct js_runtime *runtime)
{
    static const char name[] = "__abort_msg";
    struct js_target *target = runtime->target;
    g_autoptr(js_error) error = nullptr;
    const struct js_module *libc = js_find_module(target, "/libc", name);
    uint64_t block =
        libc ? js_read_word(target, js_module_export(target, libc, name, &error), &error) : 0;
    const char *text = block ? js_peek_string(target, block + sizeof(uint32_t), &error) : nullptr;
    return text ? js_arena_take(&runtime->epoch->arena, g_strchomp(g_strdup(text))) : nullptr;
}

static void apply_siginfo(const struct js_target *target, const siginfo_t *info,
                          struct js_crash *crash)
{
    /* For a general protection fault, the kernel is given no address. */
    crash->has_address =
        info->si_code > 0 && info->si_code != SI_KERNEL && info->si_signo != SIGSYS;
    crash->address = (uintptr_t)info->si_addr;
    crash->sender =
        info->si_signo && info->si_code <= 0 && info->si_pid != target->pid ? info->si_pid : 0;
}

/* The JVM's guard pages are at the low end of the stack. A large frame may step over them. */
static bool is_stack_overflow(const struct js_crash *crash)
{
    constexpr uint64_t NEAR = 32 << 10;
    uint64_t limit = crash->thread->stack.start;
    return crash->thread->signal == SIGSEGV && limit && !crash->sender &&
           crash->frames->sp + NEAR - limit < 2 * NEAR &&
           (!crash->has_address || crash->address + NEAR - limit < 2 * NEAR);
}

const struct js_crash *js_examine_crash(struct js_walker *walker, struct jitscope_thread *thread)
{
    struct js_runtime *runtime = walker->runtime;
    struct js_crash *crash = js_arena_new(&runtime->epoch->arena, struct js_crash, 1);
    js_walk_thread(walker, thread);
    const struct js_frame *end = thread->walked.machine_frames + thread->walked.machine_frame_count;
    *crash = (struct js_crash){thread, .frames = thread->walked.machine_frames};
    apply_siginfo(runtime->target, &runtime->target->crash_siginfo, crash);
    /* The outermost fault came first: the JVM may meet others as it writes its report. */
    for (const struct js_frame *frame = crash->frames; frame < end; frame++) {
        siginfo_t info;
        if (js_is_fault_frame(runtime->target, frame, &info)) {
            apply_siginfo(runtime->target, &info, crash);
            crash->frames = frame + 1;
        }
    }
    for (bool is_java = false; !is_java && crash->frames + crash->frame_count < end;)
        is_java = crash->frames[crash->frame_count++].site;
    crash->is_stack_overflow = crash->frame_count && is_stack_overflow(crash);
    crash->abort_message = abort_message(runtime);
    if (runtime->threads)
        runtime->threads->describe_crash(runtime, crash);
    return crash;
}
