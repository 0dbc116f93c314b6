#include "walk/locks.h"

#include "java/object.h"

static const char *class_name_of(struct js_runtime *runtime, struct jitscope_value value)
{
    g_autoptr(js_error) error = nullptr;
    struct js_object object;
    return js_object_open(runtime, value, &object, &error) ? object.class->name : nullptr;
}

static void list_monitors(struct js_runtime *runtime, const struct jitscope_frame *frame,
                          GArray *monitors)
{
    g_autoptr(js_error) ignored = nullptr; /* the stack matters more than its locks */
    g_array_set_size(monitors, 0);
    if (frame->machine->kind == JITSCOPE_FRAME_INTERPRETED) {
        runtime->ops->interpreter_monitors(runtime, frame->machine, monitors, &ignored);
        return;
    }
    runtime->ops->describe(runtime, frame->machine->site);
    const struct js_scope *scope = js_frame_scope(frame);
    g_array_append_vals(monitors, scope->monitors, scope->monitor_count);
}

static void add_locks(struct js_runtime *runtime, const struct jitscope_thread *thread,
                      size_t index, const GArray *monitors, bool is_locking, GArray *locks)
{
    for (guint i = monitors->len; i-- > 0;) {
        const struct js_monitor *monitor = &g_array_index(monitors, struct js_monitor, i);
        struct jitscope_value owner =
            js_evaluate(runtime, thread->walked.frames[index].machine, &monitor->owner, "L");
        if (owner.kind == JITSCOPE_REFERENCE && !owner.as.address)
            continue; /* a free slot */
        struct js_lock lock = {index, JS_HELD, class_name_of(runtime, owner), js_address_of(owner),
                               monitor->is_eliminated};
        bool is_awaited = lock.address && lock.address == thread->wait_object;
        if (is_awaited && thread->wait == JS_WAITING_ON)
            lock.state = JS_RELEASED_TO_WAIT;
        else if (is_locking || (is_awaited && thread->wait == JS_WAITING_TO_LOCK))
            lock.state = JS_BEING_TAKEN;
        is_locking = false;
        g_array_append_val(locks, lock);
    }
}

void js_find_locks(struct js_runtime *runtime, struct jitscope_thread *thread)
{
    g_autoptr(GArray) monitors = g_array_new(false, false, sizeof(struct js_monitor));
    g_autoptr(GArray) locks = g_array_new(false, false, sizeof(struct js_lock));
    bool is_top = true;
    for (size_t i = 0; thread->walked.may_hold_monitors && i < thread->walked.frame_count; i++) {
        const struct jitscope_frame *frame = &thread->walked.frames[i];
        if (!frame->machine->site)
            continue;
        if (js_frame_may_hold_monitors(frame->machine)) {
            list_monitors(runtime, frame, monitors);
            bool is_locking =
                is_top && js_frame_scope(frame)->is_locking && !frame->machine->is_interrupted;
            add_locks(runtime, thread, i, monitors, is_locking, locks);
        }
        is_top = false;
    }
    thread->locks = js_arena_array(&runtime->arena, locks);
    thread->lock_count = locks->len;
    /* A virtual thread that is blocked has left its carrier, which was the one to note why. */
    if (thread->is_virtual && locks->len && thread->locks[0].state == JS_BEING_TAKEN) {
        thread->wait = JS_WAITING_TO_LOCK;
        thread->wait_object = thread->locks[0].address;
    }
    if (thread->wait_object)
        thread->wait_class_name = class_name_of(runtime, js_reference(thread->wait_object));
}

struct owners {
    GHashTable *of_monitor, *of_thread_object;
};

static void add_owner(const struct owners *owners, struct jitscope_thread *thread)
{
    for (size_t i = 0; i < thread->lock_count; i++) {
        const struct js_lock *lock = &thread->locks[i];
        if (lock->state == JS_HELD && !lock->is_eliminated)
            g_hash_table_insert(owners->of_monitor, js_key(lock->address), thread);
    }
    g_hash_table_insert(owners->of_thread_object, js_key(thread->object), thread);
    if (thread->mounted)
        g_hash_table_insert(owners->of_thread_object, js_key(thread->mounted->object), thread);
}

static struct jitscope_thread *blocker_of(const struct owners *owners,
                                          const struct jitscope_thread *thread)
{
    struct jitscope_thread *blocker = nullptr;
    if (thread->wait == JS_WAITING_TO_LOCK && thread->wait_object)
        blocker = g_hash_table_lookup(owners->of_monitor, js_key(thread->wait_object));
    else if (thread->wait == JS_PARKED_FOR && thread->park_owner)
        blocker = g_hash_table_lookup(owners->of_thread_object, js_key(thread->park_owner));
    return blocker == thread ? nullptr : blocker;
}

GPtrArray *js_find_deadlocks(const GPtrArray *threads)
{
    g_autoptr(GHashTable) of_monitor = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) of_thread_object = g_hash_table_new(nullptr, nullptr);
    struct owners owners = {of_monitor, of_thread_object};
    for (guint i = 0; i < threads->len; i++)
        add_owner(&owners, threads->pdata[i]);

    /* A thread waits for one other at most, so a chain that meets its own mark has closed. */
    GPtrArray *cycles = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) marks = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < threads->len; i++) {
        struct jitscope_thread *thread = threads->pdata[i];
        for (; thread && !g_hash_table_contains(marks, thread);
             thread = blocker_of(&owners, thread))
            g_hash_table_insert(marks, thread, js_key(i));
        if (!thread || g_hash_table_lookup(marks, thread) != js_key(i))
            continue;
        GPtrArray *cycle = g_ptr_array_new();
        struct jitscope_thread *member = thread;
        do {
            g_ptr_array_add(cycle, member);
            member = blocker_of(&owners, member);
        } while (member != thread);
        g_ptr_array_add(cycles, cycle);
    }
    return cycles;
}
