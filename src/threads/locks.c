#include "threads/locks.h"

#include "java/object.h"

struct finder {
    struct js_runtime *runtime;
    struct jitscope_thread *thread;
    GArray *locks;
    js_error *error;
};

static const char *class_name_of(struct js_runtime *runtime, struct jitscope_value value)
{
    g_autoptr(js_error) error = nullptr;
    struct js_object object;
    return js_object_open(runtime, value, &object, &error) ? object.class->name : nullptr;
}

static struct js_holder holder_of(const struct finder *finder, uint64_t object)
{
    return finder->runtime->threads->holder_of(finder->runtime, &finder->thread, 1, object, 0);
}

static void add_lock(const struct finder *finder, size_t index, struct jitscope_value owner,
                     bool is_eliminated, bool is_locking)
{
    const struct jitscope_thread *thread = finder->thread;
    struct js_lock lock = {index, JS_HELD, class_name_of(finder->runtime, owner),
                           js_address_of(owner), is_eliminated};
    bool is_awaited = lock.address && lock.address == thread->wait_object;
    if (is_awaited && thread->wait == JS_WAITING_ON)
        lock.state = JS_RELEASED_TO_WAIT;
    else if (is_locking || (is_awaited && thread->wait == JS_WAITING_TO_LOCK))
        lock.state = JS_BEING_TAKEN;
    g_array_append_val(finder->locks, lock);
}

static void add_listed_monitors(struct finder *finder, size_t index, bool is_top)
{
    struct js_runtime *runtime = finder->runtime;
    const struct jitscope_frame *frame = &finder->thread->walked.frames[index];
    const struct js_frame *machine = frame->machine;
    const struct js_scope *scope = js_frame_scope(frame);
    g_autoptr(GArray) monitors = g_array_new(false, false, sizeof(struct js_monitor));
    bool is_interpreted = machine->kind == JITSCOPE_FRAME_INTERPRETED;
    if (!is_interpreted)
        g_array_append_vals(monitors, scope->monitors, scope->monitor_count);
    else if (!scope->position.guest)
        runtime->frames->interpreter_monitors(runtime, machine, monitors, &finder->error);
    bool is_locking = is_top && scope->is_locking && !machine->is_interrupted;
    /* The interpreter clears a monitor's slot only after its call into the VM has released it. */
    bool may_be_unlocking = is_interpreted && is_top && !is_locking && finder->thread->handle &&
                            !finder->thread->wait && !(scope->method->access & JS_ACCESS_NATIVE);
    for (guint i = monitors->len; i-- > 0;) {
        const struct js_monitor *monitor = &g_array_index(monitors, struct js_monitor, i);
        struct jitscope_value owner = js_location_read(runtime, machine, &monitor->owner, "L");
        bool is_free_slot = owner.kind == JITSCOPE_REFERENCE && !owner.as.address;
        /* A running thread may be halfway into or out of a monitor, so check who holds it. */
        bool is_in_doubt = (machine->is_interrupted || may_be_unlocking) &&
                           !monitor->is_eliminated && runtime->threads && js_address_of(owner);
        if (is_free_slot || (is_in_doubt && !holder_of(finder, owner.as.address).thread))
            continue;
        add_lock(finder, index, owner, monitor->is_eliminated, is_locking);
        is_locking = false;
    }
}

static bool has_lock_on(const GArray *locks, uint64_t address)
{
    for (guint i = 0; i < locks->len; i++) {
        if (g_array_index(locks, struct js_lock, i).address == address)
            return true;
    }
    return false;
}

/*
 * Adds the locked objects in a frame whose site does not list its monitors. The frame may merely
 * refer to an object that a caller has locked, so callers go first and known locks are skipped.
 */
static void add_unlisted_monitors(struct finder *finder, size_t index)
{
    struct js_runtime *runtime = finder->runtime;
    g_autoptr(GArray) objects = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(js_error) error = nullptr;
    runtime->threads->locked_objects(runtime, finder->thread->walked.frames[index].machine, objects,
                                     &error);
    if (!finder->error)
        finder->error = g_steal_pointer(&error);
    for (guint i = 0; i < objects->len; i++) {
        uint64_t address = g_array_index(objects, uint64_t, i);
        if (!has_lock_on(finder->locks, address))
            add_lock(finder, index, js_reference(address), false, false);
    }
}

static bool lists_its_monitors(struct js_runtime *runtime, const struct js_frame *frame)
{
    if (frame->kind == JITSCOPE_FRAME_INTERPRETED)
        return true;
    runtime->code->describe(runtime, frame->site);
    return !frame->site->no_variables || !runtime->threads;
}

static int compare_frames(gconstpointer left, gconstpointer right)
{
    const struct js_lock *a = left;
    const struct js_lock *b = right;
    return (a->frame > b->frame) - (a->frame < b->frame);
}

static void add_locks(struct finder *finder)
{
    const struct js_stack_trace *stack = &finder->thread->walked;
    g_autoptr(GArray) unlisted = g_array_new(false, false, sizeof(size_t));
    bool is_top = true;
    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct js_frame *frame = stack->frames[i].machine;
        bool may_hold = frame->site && js_frame_may_hold_monitors(frame);
        if (may_hold && lists_its_monitors(finder->runtime, frame))
            add_listed_monitors(finder, i, is_top);
        else if (may_hold && stack->frames[i].scope == frame->site->locking_scope)
            g_array_append_val(unlisted, i);
        is_top = is_top && !frame->site;
    }
    for (guint i = unlisted->len; i-- > 0;)
        add_unlisted_monitors(finder, g_array_index(unlisted, size_t, i));
    if (unlisted->len)
        g_array_sort(finder->locks, compare_frames); /* a stable sort */
}

static bool is_in_object_wait(const struct jitscope_thread *thread)
{
    for (size_t i = 0; i < thread->walked.frame_count; i++) {
        const struct js_scope *scope = js_frame_scope(&thread->walked.frames[i]);
        if (scope)
            return g_str_has_prefix(scope->method->full_name, "java.lang.Object.wait");
    }
    return false;
}

/*
 * Only a JavaThread records which monitor it waits for, and a waiting virtual thread has left its
 * carrier. So take the innermost monitor of its frames or, in Object.wait, the monitor that it no
 * longer holds.
 */
static void find_awaited_monitor(const struct finder *finder)
{
    struct jitscope_thread *thread = finder->thread;
    struct js_lock *locks = (struct js_lock *)finder->locks->data;
    bool is_in_wait = is_in_object_wait(thread);
    for (guint i = 0; i < finder->locks->len && !thread->wait_object; i++) {
        if (!locks[i].address || locks[i].is_eliminated)
            continue;
        struct js_holder holder = holder_of(finder, locks[i].address);
        if (is_in_wait ? !holder.thread && !holder.is_anonymous
                       : thread->wait == JS_WAITING_TO_LOCK)
            thread->wait_object = locks[i].address;
    }
    for (guint i = 0; i < finder->locks->len && thread->wait_object; i++) {
        if (locks[i].address == thread->wait_object)
            locks[i].state = thread->wait == JS_WAITING_ON ? JS_RELEASED_TO_WAIT : JS_BEING_TAKEN;
    }
}

void js_find_locks(struct js_walker *walker, struct jitscope_thread *thread)
{
    struct js_runtime *runtime = walker->runtime;
    if (thread->has_locks)
        return;
    thread->has_locks = true;
    js_walk_thread(walker, thread);
    if (thread->walked.may_hold_monitors) {
        g_autoptr(GArray) locks = g_array_new(false, false, sizeof(struct js_lock));
        struct finder finder = {runtime, thread, locks, nullptr};
        add_locks(&finder);
        if (thread->is_virtual && thread->wait && !thread->wait_object)
            find_awaited_monitor(&finder);
        thread->locks = js_arena_array(&runtime->epoch->arena, locks);
        thread->lock_count = locks->len;
        if (finder.error && !thread->problem)
            thread->problem =
                js_arena_printf(&runtime->epoch->arena, "some of its locks may be missing: %s",
                                finder.error->message);
        js_error_clear(&finder.error);
    }
    if (thread->wait_object)
        thread->wait_class_name = class_name_of(runtime, js_reference(thread->wait_object));
}
