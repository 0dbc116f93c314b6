#include "hotspot/threads.h"

#include "hotspot/class_init.h"
#include "hotspot/frame.h"
#include "hotspot/gc/heap.h"
#include "hotspot/prefetch.h"
#include "java/thread.h"

constexpr int MAX_THREADS = 1 << 20;

enum state { UNKNOWN, NEW, IN_NATIVE, IN_VM, IN_JAVA, BLOCKED, STATE_COUNT };

static const struct {
    enum hs_constant_id id;
    const char *activity;
} states[STATE_COUNT] = {
    [NEW] = {HS_THREAD_NEW, "starting"},
    [IN_NATIVE] = {HS_THREAD_IN_NATIVE, "in native code"},
    [IN_VM] = {HS_THREAD_IN_VM, "in the VM"},
    [IN_JAVA] = {HS_THREAD_IN_JAVA, "in Java code"},
    [BLOCKED] = {HS_THREAD_BLOCKED, "waiting in the VM"},
};

static enum state decode_state(const struct hs_vm *vm, int64_t number, js_error **error)
{
    for (enum state state = NEW; state < STATE_COUNT; state++) {
        if (number == hs_constant(vm, states[state].id, error) && !*error)
            return state;
    }
    return UNKNOWN;
}

/*
 * Whether a thread in state _thread_blocked is in one of the VM's waits, and not just stopped at a
 * safepoint. Before JDK 13 a safepoint is a wait like any other, so OSThread::_state is not needed.
 */
static bool is_in_wait(const struct hs_vm *vm, uint64_t os_thread, js_error **error)
{
    if (!hs_has(vm, HS_OS_THREAD_STATE))
        return vm->layout.rules.safepoints_block_in_wait;
    int64_t state = hs_get_signed(vm, os_thread, HS_OS_THREAD_STATE, error);
    return state == hs_constant(vm, HS_MONITOR_WAIT, error) ||
           state == hs_constant(vm, HS_CONDVAR_WAIT, error) ||
           state == hs_constant(vm, HS_OBJECT_WAIT, error);
}

static void add_thread(struct hs_vm *vm, uint64_t address, GPtrArray *threads)
{
    g_autoptr(js_error) error = nullptr;
    struct jitscope_thread *thread = hs_new(vm, struct jitscope_thread, 1);
    thread->handle = address;
    uint64_t os_thread = hs_get(vm, address, HS_THREAD_OS_THREAD, &error);
    if (os_thread) {
        thread->tid = (int)hs_get(vm, os_thread, HS_OS_THREAD_ID, &error);
        thread->thread_pointer = hs_get(vm, os_thread, HS_OS_THREAD_POINTER, &error);
    }
    int64_t number = hs_get_signed(vm, address, HS_THREAD_STATE, &error);
    bool is_in_transition = vm->layout.rules.threads_have_transitions && number % 2;
    enum state state = decode_state(vm, number - is_in_transition, &error);
    hs_read_anchor(vm, vm->target, address + hs_offset(vm, HS_THREAD_ANCHOR, &error),
                   &thread->anchor, &error);
    if (hs_has(vm, HS_THREAD_STACK_BASE) && hs_has(vm, HS_THREAD_STACK_SIZE)) {
        thread->stack.end = hs_get(vm, address, HS_THREAD_STACK_BASE, &error);
        thread->stack.start = thread->stack.end - hs_get(vm, address, HS_THREAD_STACK_SIZE, &error);
    }
    thread->activity = states[state].activity;
    thread->is_in_native = state == IN_NATIVE;
    /*
     * Around a call from the VM to Java, the anchor is briefly clear while the thread is in either
     * of these states, though older Java frames may exist.
     */
    thread->may_run_java = state == IN_JAVA || (state == IN_VM && !thread->anchor.sp);
    thread->has_last_java_frame = thread->anchor.sp && state != IN_JAVA;
    thread->is_blocked = thread->has_last_java_frame && state == BLOCKED && !is_in_transition &&
                         thread->tid && is_in_wait(vm, os_thread, &error);
    if (error)
        thread->problem = js_arena_string(&vm->runtime.epoch->arena, error->message);
    g_ptr_array_add(threads, thread);
}

/* Returns false if THREAD has been added before. */
static bool add_address(GArray *addresses, GHashTable *seen, uint64_t thread)
{
    return g_hash_table_add(seen, js_key(thread)) && g_array_append_val(addresses, thread);
}

bool hs_list_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    uint64_t count = 0;
    if (hs_has(vm, HS_FIRST_THREAD)) {
        uint64_t thread = hs_get_static(vm, HS_FIRST_THREAD, error);
        while (thread && ++count <= MAX_THREADS && add_address(addresses, seen, thread))
            thread = hs_get(vm, thread, HS_THREAD_NEXT, error);
    } else {
        uint64_t list = hs_get_static(vm, HS_THREAD_LIST, error);
        uint64_t array = hs_get(vm, list, HS_THREAD_LIST_THREADS, error);
        count = hs_get(vm, list, HS_THREAD_LIST_LENGTH, error);
        for (uint64_t i = 0; i < count && count <= MAX_THREADS && !*error; i++)
            add_address(addresses, seen, js_read_word(vm->target, array + i * JS_WORD, error));
    }
    if (count > MAX_THREADS)
        js_corrupt(error, "it has more than %d threads", MAX_THREADS);
    js_error_prefix(error, "the JVM's list of threads");
    if (!*error && addresses->len < count) {
        js_target_warn(vm->target, "the JVM's list of threads is damaged: it repeats a thread");
        runtime->is_partial = true;
    }
    if (!*error)
        hs_prefetch_threads(vm, addresses);
    /* Threads are listed oldest first, but the linked list has the newest first. */
    for (guint i = 0; i < addresses->len && !*error; i++) {
        guint index = hs_has(vm, HS_FIRST_THREAD) ? addresses->len - 1 - i : i;
        add_thread(vm, g_array_index(addresses, uint64_t, index), threads);
    }
    return !*error;
}

static bool open_thread_object(struct hs_vm *vm, uint64_t thread, enum hs_field_id id,
                               struct js_object *object)
{
    g_autoptr(js_error) error = nullptr;
    uint64_t address = hs_get_object(vm, thread, id, &error);
    return address && js_object_open(&vm->runtime, js_reference(address), object, &error);
}

static void read_wait(struct hs_vm *vm, struct jitscope_thread *thread, enum hs_field_id id,
                      enum js_wait wait)
{
    g_autoptr(js_error) error = nullptr;
    uint64_t monitor = hs_get(vm, thread->handle, id, &error);
    if (!monitor)
        return;
    thread->wait = wait;
    thread->wait_monitor = monitor;
    thread->wait_object = hs_get_object(vm, monitor, HS_MONITOR_OBJECT, &error);
    thread->park_owner = 0;
}

/*
 * During a GC the Thread object may be moving. Its name is still worth reading if its eetop field
 * points back at this JavaThread, but is marked as unverified.
 */
static void read_name_during_collection(struct hs_vm *vm, struct jitscope_thread *thread)
{
    struct js_object object;
    struct jitscope_thread found = {};
    vm->reads_despite_collection = true;
    if (open_thread_object(vm, thread->handle, HS_THREAD_OBJECT, &object)) {
        struct jitscope_value eetop = js_object_field(&object, "eetop");
        if (eetop.kind == JITSCOPE_LONG && (uint64_t)eetop.as.integer == thread->handle)
            js_read_thread_object(&object, &found);
    }
    vm->reads_despite_collection = false;
    thread->name = found.name;
    thread->is_name_unverified = true;
}

void hs_identify_thread(struct js_runtime *runtime, struct jitscope_thread *thread)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    struct js_object object;
    if (hs_is_collecting(vm))
        read_name_during_collection(vm, thread);
    else if (open_thread_object(vm, thread->handle, HS_THREAD_OBJECT, &object))
        js_read_thread_object(&object, thread);
    if (hs_has(vm, HS_THREAD_MOUNTED) &&
        open_thread_object(vm, thread->handle, HS_THREAD_MOUNTED, &object) &&
        object.address != thread->object)
        js_set_mounted(thread, js_thread_from_object(&object));
    g_autoptr(js_error) ignored = nullptr;
    if (hs_has(vm, HS_THREAD_OWNER_ID))
        thread->owner_id = hs_get_signed(vm, thread->handle, HS_THREAD_OWNER_ID, &ignored);
    /* A notified thread has both monitors set, and is waiting to get the lock back. */
    read_wait(vm, thread, HS_THREAD_WAITING_MONITOR, JS_WAITING_ON);
    read_wait(vm, thread, HS_THREAD_PENDING_MONITOR, JS_WAITING_TO_LOCK);
    if (thread->wait == JS_WAITING_ON && g_strcmp0(thread->state, "BLOCKED") == 0)
        thread->wait = JS_WAITING_TO_LOCK;
    hs_find_awaited_class(vm, thread);
}
