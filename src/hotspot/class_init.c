/*
 * The thread waits on an int[] that the class's mirror holds or, in JDK 20 to 22, on a VM Monitor.
 * JavaThread::_class_to_be_initialized is not exported, and JDK 8 and 11 lack it. So we scan the
 * JavaThread, and then the thread's C++ frames, for a pointer to a class that another thread is
 * initializing.
 */
#include "hotspot/class_init.h"

#include "hotspot/class.h"
#include "hotspot/gc/heap.h"
#include "java/object.h"

constexpr int VM_FRAMES_SIZE = 4096;

static bool is_init_lock(struct hs_vm *vm, uint64_t klass, uint64_t lock, js_error **error)
{
    static const char *const names[] = {"init_lock", "<init_lock>", "componentType"};
    struct js_object mirror;
    if (!js_object_open(&vm->runtime, js_reference(hs_mirror_of(vm, klass, error)), &mirror, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct js_field *field =
            hs_class_field((const struct hs_class *)mirror.class, names[i]);
        if (field &&
            js_address_of(js_load(&vm->runtime, mirror.address + field->offset, "L")) == lock)
            return true;
    }
    return false;
}

static bool try_awaited_class(struct hs_vm *vm, struct jitscope_thread *thread, uint64_t klass)
{
    g_autoptr(js_error) error = nullptr;
    if (klass < JS_PAGE_SIZE || klass % JS_WORD ||
        js_read_u8(vm->target, klass + hs_offset(vm, HS_KLASS_INIT_STATE, &error), &error) !=
            hs_constant(vm, HS_BEING_INITIALIZED, &error))
        return false;
    uint64_t initializer = hs_get(vm, klass, HS_KLASS_INIT_THREAD, &error);
    const struct hs_class *class =
        initializer && initializer != thread->handle ? hs_class(vm, klass, &error) : nullptr;
    if (!class || class->model.element ||
        (thread->wait && !is_init_lock(vm, klass, thread->wait_object, &error)))
        return false;
    thread->wait = JS_WAITING_FOR_CLASS;
    thread->wait_object = thread->wait_monitor = 0;
    thread->wait_class_name = class->model.name;
    thread->initializer = initializer;
    return true;
}

static bool scan_for_class(struct hs_vm *vm, struct jitscope_thread *thread, uint64_t start,
                           uint64_t size)
{
    g_autoptr(js_error) error = nullptr;
    for (uint64_t at = 0; at < MIN(size, VM_FRAMES_SIZE) && !error; at += JS_WORD) {
        if (try_awaited_class(vm, thread, js_read_word(vm->target, start + at, &error)))
            return true;
    }
    return false;
}

void hs_find_awaited_class(struct hs_vm *vm, struct jitscope_thread *thread)
{
    g_autoptr(js_error) error = nullptr;
    const struct js_class *lock = thread->wait == JS_WAITING_ON && thread->wait_object
                                      ? hs_class_of(&vm->runtime, thread->wait_object, &error)
                                      : nullptr;
    bool waits_on_lock = lock && strcmp(lock->name, "int[]") == 0;
    bool waits_in_vm = vm->layout.rules.classes_have_init_monitor && thread->is_blocked &&
                       !thread->wait &&
                       (thread->mounted || g_strcmp0(thread->state, "RUNNABLE") == 0);
    if ((waits_on_lock || waits_in_vm) &&
        !scan_for_class(vm, thread, thread->handle, hs_sizeof(vm, HS_SIZEOF_THREAD, &error)) &&
        waits_on_lock)
        scan_for_class(vm, thread, thread->anchor.sp - VM_FRAMES_SIZE, VM_FRAMES_SIZE);
}
