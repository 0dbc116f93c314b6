#include "hotspot/graal/aot_slots.h"

#include "hotspot/gc/heap.h"
#include "java/names.h"

enum { IS_RESOLVED = 1 };

struct hs_method *hs_method_of_name(struct hs_vm *vm, const struct hs_aot_name *name)
{
    return hs_named_method(vm, js_type_name(&vm->runtime.epoch->arena, name->class), name->method,
                           name->descriptor);
}

/*
 * Resolves a class name as the VM would. Returns 0 if there is doubt which loader's class is meant.
 */
static uint64_t find_klass(struct hs_vm *vm, const struct hs_code *code, const char *descriptor)
{
    if (!code->library->heap || !js_is_type_descriptor(descriptor))
        return 0;
    const char *name = js_type_name(&vm->runtime.epoch->arena, descriptor);
    if (strcmp(name, code->method->model.class_name) == 0)
        return code->method->model.holder;
    uint64_t klass = hs_library_class(vm, code->library, descriptor);
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    if (!klass && hs_find_classes(&vm->runtime, name, classes, &error) && classes->len == 1)
        return ((const struct hs_class *)classes->pdata[0])->klass;
    return klass;
}

struct hs_method *hs_aot_method(struct hs_vm *vm, const struct hs_code *code, uint64_t slot,
                                js_error **error)
{
    if (slot & IS_RESOLVED && code->library->heap)
        return hs_method(vm, slot - IS_RESOLVED, error);
    uint64_t key = hs_section_address(code->library, HS_NAMES, slot, 0, error);
    struct hs_method *method = *error ? nullptr : hs_cache_lookup(hs_caches(vm)->methods, key);
    struct hs_aot_name name;
    if (method || !hs_library_name(vm, code->library, slot, &name, error))
        return method;
    if (!name.method) {
        js_corrupt(error, "a scope names %s, which is no method", name.class);
        return nullptr;
    }
    uint64_t klass = find_klass(vm, code, name.class);
    method = klass ? hs_declared_method(vm, klass, name.method, name.descriptor, error) : nullptr;
    return hs_cache_insert(hs_caches(vm)->methods, key,
                           method ? method : hs_method_of_name(vm, &name), error);
}

struct js_location hs_aot_constant(struct hs_vm *vm, const struct hs_code *code, uint64_t slot,
                                   js_error **error)
{
    uint64_t klass = slot - IS_RESOLVED;
    struct hs_aot_name name;
    if (!(slot & IS_RESOLVED))
        klass = hs_library_name(vm, code->library, slot, &name, error)
                    ? find_klass(vm, code, name.class)
                    : 0;
    g_autoptr(js_error) problem = nullptr;
    uint64_t mirror = klass ? hs_mirror_of(vm, klass, &problem) : 0;
    if (mirror)
        return (struct js_location){.kind = JS_CONSTANT, .bits = mirror};
    return js_nowhere(problem ? js_arena_string(&vm->runtime.epoch->arena, problem->message)
                              : "a class that is not loaded");
}
