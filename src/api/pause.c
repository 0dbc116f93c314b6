/* Pauses and resumes a JVM without harming it, and chooses the epoch that a report decodes into. */
#include "api/vm.h"
#include "target/tracer.h"
#include "threads/blocked.h"
#include "threads/holders.h"
#include "threads/safepoints.h"
#include "threads/thread_list.h"

constexpr int MAX_COLLECTION_WAIT = 5 * G_USEC_PER_SEC;
constexpr int POLL_PERIOD = 100;

struct js_epoch *js_report_epoch(jitscope_vm *vm)
{
    if (vm->target->is_paused)
        return &vm->runtime->pause_epoch;
    js_epoch_restart(&vm->report_epoch);
    js_target_drop_pages(vm->target);
    return &vm->report_epoch;
}

bool js_begin_following(jitscope_vm *vm, js_error **error)
{
    jitscope_resume(vm);
    js_target_invalidate(vm->target);
    return vm->target->is_live ||
           js_fail(error, JITSCOPE_ERROR_USAGE, "this needs a running process");
}

static bool is_in_library(struct js_target *target, uint64_t pc, const char *const *names)
{
    const struct js_mapping *mapping = js_target_mapping_at(target, pc);
    for (; mapping && *names; names++) {
        if (strstr(mapping->path, *names))
            return true;
    }
    return false;
}

/*
 * Whether the JDK made the system call at PC, directly or through libc. The JDK interrupts its own
 * I/O with signals, so its code expects EINTR and short counts.
 */
static bool is_jdk_syscall(void *context, uint64_t pc, uint64_t sp)
{
    static const char *const jdk[] = {"/libnio.so", "/libnet.so", "/libjava.so", "/libjvm.so",
                                      nullptr};
    static const char *const libc[] = {"/libc.so", "/libc-", "/libpthread", "/ld-musl", nullptr};
    constexpr int MAX_LIBC_FRAMES = 8;
    jitscope_vm *vm = context;
    g_autoptr(js_error) error = nullptr;
    struct js_walk walk = {.thread = &(struct jitscope_thread){}, .arrival = JS_CALLED_OUT};
    js_registers_set(&walk.registers, JS_PC, pc);
    js_registers_set(&walk.registers, JS_SP, sp);
    for (int i = 0;
         i < MAX_LIBC_FRAMES && is_in_library(vm->target, walk.registers.value[JS_PC], libc) &&
         js_native_step(vm->walker.native, &walk, &error);
         i++)
        continue;
    return is_in_library(vm->target, walk.registers.value[JS_PC], jdk);
}

bool js_vm_can_run(const jitscope_vm *vm)
{
    return vm->target->ops->pause && !js_process_is_stopped(vm->target);
}

/* The JVM must be running. Returns false if the collection has not ended by DEADLINE. */
static bool await_collection(jitscope_vm *vm, gint64 deadline)
{
    for (;; g_usleep(POLL_PERIOD)) {
        js_target_drop_pages(vm->target);
        if (!js_is_collecting(vm->runtime))
            return true;
        if (g_get_monotonic_time() > deadline || !js_vm_can_run(vm))
            return false;
    }
}

bool js_rule_out_virtual_deadlock(jitscope_vm *vm)
{
    constexpr int MAX_TRIES = 3;
    if (!vm->runtime->threads || !vm->runtime->threads->may_have_virtual(vm->runtime))
        return true;
    gint64 deadline = g_get_monotonic_time() + G_USEC_PER_SEC;
    for (int i = 0; i < MAX_TRIES; i++) {
        g_autoptr(js_error) error = nullptr;
        await_collection(vm, deadline);
        bool has_deadlock = js_has_virtual_deadlock(&vm->walker, &error);
        if (has_deadlock || !error)
            return !has_deadlock;
    }
    return false;
}

bool js_pause_threads(jitscope_vm *vm, GHashTable *spared, js_error **error)
{
    struct js_target *target = vm->target;
    g_autoptr(GHashTable) waiting = spared ? nullptr : js_blocked_tids(vm->runtime);
    struct js_stop_rules rules = {spared, waiting, is_jdk_syscall, vm};
    gint64 deadline = g_get_monotonic_time() + MAX_COLLECTION_WAIT;
    /* Objects cannot be read during a collection. Retry if another began just before the pause. */
    for (bool is_done = !target->ops->pause; !is_done;) {
        bool is_last_try = vm->target->is_paused || !await_collection(vm, deadline);
        vm->target->is_paused = target->ops->pause(target, &rules, error);
        js_target_drop_pages(target);
        is_done = is_last_try || !vm->target->is_paused || !js_is_collecting(vm->runtime);
        if (!is_done)
            jitscope_resume(vm);
    }
    js_epoch_drop_caches(vm->runtime->epoch, nullptr);
    vm->runtime->is_partial = false;
    js_target_invalidate(target);
    vm->target->is_paused = !*error;
    return vm->target->is_paused;
}

jitscope_error *jitscope_pause(jitscope_vm *vm)
{
    js_error *error = nullptr;
    js_epoch_restart(vm->runtime->epoch);
    js_target_drop_pages(vm->target);
    js_pause_threads(vm, nullptr, &error);
    return error;
}

jitscope_error *jitscope_run_to_safepoints(jitscope_vm *vm)
{
    js_error *error = nullptr;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    if (js_require_pause(vm->target, &error) && js_list_threads(vm->runtime, 0, threads, &error) &&
        js_run_to_safepoints(&vm->walker, threads))
        return jitscope_pause(vm);
    return error;
}

void jitscope_resume(jitscope_vm *vm)
{
    if (vm->target->ops->resume) {
        vm->target->ops->resume(vm->target);
        vm->target->is_paused = false;
    }
}

bool js_pause_for_report(jitscope_vm *vm, js_error **error)
{
    if (vm->target->is_paused)
        return false;
    js_pause_threads(vm, nullptr, error);
    return true;
}

void js_resume_after_report(jitscope_vm *vm, bool must_resume)
{
    if (must_resume)
        jitscope_resume(vm);
}

bool js_check_thread_unmoved(jitscope_vm *vm, const struct jitscope_thread *thread,
                             js_error **error)
{
    struct jitscope_thread *writable = (struct jitscope_thread *)thread;
    if (thread && thread->tid && js_target_stop_woken(vm->target, thread->tid))
        writable->has_moved = true;
    return !thread || !thread->has_moved ||
           js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                   "the thread has left the system call that it was walked in: pause again");
}
