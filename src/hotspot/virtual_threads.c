#include "hotspot/virtual_threads.h"

#include "hotspot/class.h"
#include "hotspot/continuation.h"
#include "hotspot/gc/heap.h"
#include "hotspot/symbol.h"
#include "hotspot/threads.h"
#include "java/thread.h"

static void add_static_root(struct hs_vm *vm, const char *class_name, const char *name,
                            GArray *roots, js_error **error)
{
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    hs_find_classes(&vm->runtime, class_name, classes, error);
    struct js_lvalue field;
    if (classes->len && js_static_field(&vm->runtime, classes->pdata[0], name, &field)) {
        uint64_t root = js_address_of(field.value);
        g_array_append_val(roots, root);
    }
}

/*
 * Java code sets a carrier's current virtual thread slightly before or after the frames move. A
 * walk needs to know where the frames are, so CARRIERS maps the continuation that is on each
 * carrier's stack to that carrier.
 */
static void add_carrier(struct hs_vm *vm, struct jitscope_thread *carrier, GArray *roots,
                        GHashTable *carriers, js_error **error)
{
    if (!carrier->is_identified)
        hs_identify_thread(&vm->runtime, carrier);
    carrier->is_identified = !carrier->is_name_unverified;
    uint64_t thread_objects[] = {hs_get_object(vm, carrier->handle, HS_THREAD_OBJECT, error),
                                 hs_get_object(vm, carrier->handle, HS_THREAD_MOUNTED, error)};
    g_array_append_vals(roots, thread_objects, G_N_ELEMENTS(thread_objects));
    uint64_t continuation = hs_outermost_continuation(vm, carrier, error);
    if (continuation)
        g_hash_table_insert(carriers, js_key(continuation), carrier);
    else if (carrier->mounted)
        js_set_mounted(carrier, nullptr);
}

static const struct hs_class *subclass_named(struct hs_vm *vm, const struct hs_class *parent,
                                             const char *name, js_error **error)
{
    constexpr int MAX_SUBCLASSES = 10000;
    uint64_t klass = parent ? hs_get(vm, parent->klass, HS_KLASS_SUBCLASS, error) : 0;
    for (int i = 0; klass && i < MAX_SUBCLASSES; i++) {
        if (strcmp(hs_symbol(vm, hs_get(vm, klass, HS_KLASS_NAME, error), error), name) == 0)
            return hs_class(vm, klass, error);
        klass = hs_get(vm, klass, HS_KLASS_SIBLING, error);
    }
    return nullptr;
}

/*
 * Asks whether the class VirtualThread has been initialized. It is found from the first thread's
 * class, which is far cheaper than a search among all classes.
 */
bool hs_may_have_virtual_threads(struct js_runtime *runtime)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    if (!hs_has(vm, HS_THREAD_MOUNTED))
        return false;
    g_autoptr(js_error) error = nullptr;
    uint64_t array =
        hs_get(vm, hs_get_static(vm, HS_THREAD_LIST, &error), HS_THREAD_LIST_THREADS, &error);
    uint64_t first =
        hs_get_object(vm, js_read_word(vm->target, array, &error), HS_THREAD_OBJECT, &error);
    struct js_object thread;
    if (!js_object_open(runtime, js_reference(first), &thread, &error) ||
        !js_object_as(&thread, "java.lang.Thread"))
        return true;
    const struct hs_class *class = (const struct hs_class *)thread.class;
    class = subclass_named(vm, class, "java/lang/BaseVirtualThread", &error);
    class = subclass_named(vm, class, "java/lang/VirtualThread", &error);
    struct js_lvalue scheduler;
    return !class || !js_static_field(runtime, &class->model, "DEFAULT_SCHEDULER", &scheduler) ||
           scheduler.value.kind != JITSCOPE_REFERENCE || scheduler.value.as.address;
}

bool hs_list_virtual_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    if (!hs_may_have_virtual_threads(runtime))
        return true;
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GHashTable) carriers = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < threads->len && !*error; i++) {
        if (((struct jitscope_thread *)threads->pdata[i])->handle)
            add_carrier(vm, threads->pdata[i], roots, carriers, error);
    }
    add_static_root(vm, "jdk.internal.vm.ThreadContainers", "CONTAINER_REGISTRY", roots, error);
    add_static_root(vm, "jdk.internal.vm.ThreadContainers$RootContainer$TrackingRootContainer",
                    "VTHREADS", roots, error);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint64_t));
    bool is_complete = js_find_virtual_threads(runtime, roots, found);
    for (guint i = 0; i < found->len && !*error; i++) {
        struct js_object object;
        if (!js_object_open(runtime, js_reference(g_array_index(found, uint64_t, i)), &object,
                            error))
            break;
        struct jitscope_thread *carrier =
            hs_cache_lookup(carriers, js_address_of(js_object_field(&object, "cont")));
        if (!carrier)
            g_ptr_array_add(threads, js_thread_from_object(&object));
        else if (!carrier->mounted)
            js_set_mounted(carrier, js_thread_from_object(&object));
    }
    if (!is_complete)
        js_fail(error, JITSCOPE_ERROR_UNREADABLE, "part of a thread container is unreadable");
    js_error_prefix(error, "cannot list the virtual threads");
    return !*error;
}
