#include "java/thread.h"

constexpr int MAX_NAME = 4096;
constexpr size_t MAX_THREAD_LOCALS = 1 << 16;

/* STATUS has JVMTI's thread state bits. Mirrors jdk.internal.misc.VM.toThreadState(). */
static const char *platform_state(int64_t status)
{
    enum { TERMINATED = 0x2, RUNNABLE = 0x4, WAITING = 0x10, TIMED = 0x20, BLOCKED = 0x400 };
    if (status & RUNNABLE)
        return "RUNNABLE";
    if (status & BLOCKED)
        return "BLOCKED";
    if (status & WAITING)
        return "WAITING";
    if (status & TIMED)
        return "TIMED_WAITING";
    return status & TERMINATED ? "TERMINATED" : "NEW";
}

/*
 * VirtualThread.state holds one of these constants. Their values differ by release, so they are
 * read from the static fields of the class. Mirrors VirtualThread.threadState().
 */
static const struct {
    const char *constant, *state;
    enum js_wait wait;
} virtual_states[] = {
    {"PARKED", "WAITING", JS_NOT_WAITING},
    {"TIMED_PARKED", "TIMED_WAITING", JS_NOT_WAITING},
    {"PINNED", "WAITING", JS_NOT_WAITING},
    {"TIMED_PINNED", "TIMED_WAITING", JS_NOT_WAITING},
    {"WAITING", "RUNNABLE", JS_WAITING_ON},
    {"TIMED_WAITING", "RUNNABLE", JS_WAITING_ON},
    {"WAIT", "WAITING", JS_WAITING_ON},
    {"TIMED_WAIT", "TIMED_WAITING", JS_WAITING_ON},
    {"BLOCKING", "RUNNABLE", JS_WAITING_TO_LOCK},
    {"BLOCKED", "BLOCKED", JS_WAITING_TO_LOCK},
    {"UNBLOCKED", "RUNNABLE", JS_WAITING_TO_LOCK},
    {"NEW", "NEW", JS_NOT_WAITING},
    {"TERMINATED", "TERMINATED", JS_NOT_WAITING},
};

/* The constants of virtual_states[], which are read once since a JVM may have a million threads. */
struct state_constants {
    const struct js_class *class;
    struct jitscope_value values[G_N_ELEMENTS(virtual_states)];
};

static const struct jitscope_value *state_constants_of(const struct js_object *object)
{
    static const struct js_cache_type type = {.size = sizeof(struct state_constants)};
    struct state_constants *constants = js_epoch_cache(object->runtime->epoch, &type);
    for (size_t i = 0; constants->class != object->class && i < G_N_ELEMENTS(virtual_states); i++) {
        struct js_lvalue constant = {};
        js_static_field(object->runtime, object->class, virtual_states[i].constant, &constant);
        constants->values[i] = constant.value;
    }
    constants->class = object->class;
    return constants->values;
}

static void read_virtual_state(const struct js_object *object, struct jitscope_thread *thread)
{
    constexpr int SUSPENDED = 1 << 8;
    struct jitscope_value state = js_object_field(object, "state");
    if (state.kind != JITSCOPE_INT)
        return;
    thread->state = "RUNNABLE";
    const struct jitscope_value *constants = state_constants_of(object);
    for (size_t i = 0; i < G_N_ELEMENTS(virtual_states); i++) {
        if (constants[i].kind == JITSCOPE_INT &&
            constants[i].as.integer == (state.as.integer & ~SUSPENDED)) {
            thread->state = virtual_states[i].state;
            if (virtual_states[i].wait) {
                thread->wait = virtual_states[i].wait;
                thread->wait_object = thread->park_owner = 0;
            }
            return;
        }
    }
}

static void read_park_blocker(const struct js_object *object, struct jitscope_thread *thread)
{
    g_autoptr(js_error) error = nullptr;
    struct js_object blocker;
    if (!js_object_open(object->runtime, js_object_field(object, "parkBlocker"), &blocker, &error))
        return;
    thread->wait = JS_PARKED_FOR;
    thread->wait_object = blocker.address;
    if (js_class_extends(blocker.class, "java.util.concurrent.locks.AbstractOwnableSynchronizer"))
        thread->park_owner = js_address_of(js_object_field(&blocker, "exclusiveOwnerThread"));
}

void js_read_thread_object(const struct js_object *object, struct jitscope_thread *thread)
{
    /* A subclass may declare its own `name`, so read only the fields of Thread. */
    struct js_object base = *object;
    if (!js_object_as(&base, "java.lang.Thread"))
        return;
    thread->object = base.address;
    const char *name = js_string_of(base.runtime, js_object_field(&base, "name"), MAX_NAME, "");
    if (name)
        thread->name = name;
    read_park_blocker(&base, thread);
    struct jitscope_value id = js_object_field(&base, "tid");
    thread->java_id = id.kind == JITSCOPE_LONG ? id.as.integer : 0;

    /*
     * JDK 19 moved the status and daemon flag to Thread.FieldHolder, which a virtual thread does
     * not have.
     */
    struct jitscope_value holder = js_object_field(&base, "holder");
    struct jitscope_value status = js_object_field(&base, "threadStatus");
    struct jitscope_value daemon = js_object_field(&base, "daemon");
    if (js_address_of(holder)) {
        status = js_field_of(base.runtime, holder, "threadStatus");
        daemon = js_field_of(base.runtime, holder, "daemon");
    }
    if (status.kind == JITSCOPE_INT)
        thread->state = platform_state(status.as.integer);
    thread->is_daemon = daemon.kind == JITSCOPE_BOOLEAN && daemon.as.integer;
}

struct jitscope_thread *js_thread_from_object(const struct js_object *object)
{
    struct jitscope_thread *thread =
        js_arena_new(&object->runtime->epoch->arena, struct jitscope_thread, 1);
    js_read_thread_object(object, thread);
    thread->is_identified = true;
    thread->owner_id = thread->java_id;
    if (js_class_extends(object->class, "java.lang.BaseVirtualThread")) {
        thread->is_virtual = thread->is_daemon = true;
        read_virtual_state(object, thread);
    }
    return thread;
}

void js_set_mounted(struct jitscope_thread *carrier, const struct jitscope_thread *mounted)
{
    bool is_parked = mounted && mounted->wait == JS_PARKED_FOR;
    carrier->mounted = mounted;
    if (carrier->wait && carrier->wait != JS_PARKED_FOR)
        return;
    carrier->wait = is_parked ? JS_PARKED_FOR : JS_NOT_WAITING;
    carrier->wait_object = is_parked ? mounted->wait_object : 0;
    carrier->park_owner = is_parked ? mounted->park_owner : 0;
}

/*
 * Mirrors Sync.getReadHoldCount(): the lock records its first reader in `firstReader`, and counts
 * the holds of every other reader in the ThreadLocal `readHolds`.
 */
bool js_holds_read_lock(struct js_runtime *runtime, uint64_t thread, uint64_t sync)
{
    if (js_address_of(js_field_of(runtime, js_reference(sync), "firstReader")) == thread)
        return true;
    uint64_t key = js_address_of(js_field_of(runtime, js_reference(sync), "readHolds"));
    struct jitscope_value map = js_field_of(runtime, js_reference(thread), "threadLocals");
    g_autoptr(js_error) error = nullptr;
    struct js_object table;
    if (!key || !js_object_open(runtime, js_field_of(runtime, map, "table"), &table, &error))
        return false;
    for (size_t i = 0; i < MIN(table.count, MAX_THREAD_LOCALS); i++) {
        struct jitscope_value entry = js_object_member(&table, i);
        if (!js_address_of(entry) || js_address_of(js_field_of(runtime, entry, "referent")) != key)
            continue;
        struct jitscope_value count =
            js_field_of(runtime, js_field_of(runtime, entry, "value"), "count");
        return count.kind == JITSCOPE_INT && count.as.integer > 0;
    }
    return false;
}

static bool may_contain_threads(const struct js_class *class)
{
    static const char *const prefixes[] = {
        "java.util.concurrent.ConcurrentHashMap",
        "java.util.concurrent.ThreadPerTaskExecutor",
        "java.lang.ref.WeakReference",
        "jdk.internal.vm.SharedThreadContainer",
        "jdk.internal.vm.ThreadContainer",
        "jdk.internal.misc.ThreadFlock",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(class->name, prefixes[i]))
            return true;
    }
    return js_class_extends(class, "jdk.internal.vm.StackableScope");
}

static void enqueue(GArray *queue, GHashTable *seen, uint64_t address)
{
    if (address && g_hash_table_add(seen, js_key(address)))
        g_array_append_val(queue, address);
}

/* While the JVM runs, a new object may lie in a page that was cached before it was allocated. */
static bool open_fresh(struct js_runtime *runtime, uint64_t address, struct js_object *object)
{
    g_autoptr(js_error) error = nullptr;
    if (js_object_open(runtime, js_reference(address), object, &error) ||
        runtime->target->is_paused)
        return !error;
    js_error_clear(&error);
    js_target_drop_pages(runtime->target);
    return js_object_open(runtime, js_reference(address), object, &error);
}

bool js_find_virtual_threads(struct js_runtime *runtime, const GArray *roots, GArray *found)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < roots->len; i++)
        enqueue(queue, seen, g_array_index(roots, uint64_t, i));

    bool is_complete = true;
    for (guint next = 0; next < queue->len; next++) {
        struct js_object object;
        if (!open_fresh(runtime, g_array_index(queue, uint64_t, next), &object)) {
            is_complete = false;
            continue;
        }
        if (js_class_extends(object.class, "java.lang.VirtualThread"))
            g_array_append_val(found, object.address);
        /* The forks of a structured scope are known only to the thread that owns it. */
        if (js_class_extends(object.class, "java.lang.Thread"))
            enqueue(queue, seen, js_address_of(js_object_field(&object, "headStackableScopes")));
        size_t count = may_contain_threads(object.class) ? object.count : 0;
        for (size_t i = 0; i < count; i++) {
            struct jitscope_value member = js_object_member(&object, i);
            is_complete &= member.kind != JITSCOPE_UNAVAILABLE;
            if (member.kind == JITSCOPE_UNAVAILABLE)
                break;
            enqueue(queue, seen, js_address_of(member));
        }
    }
    return is_complete;
}
