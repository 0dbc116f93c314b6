#include "model/heap.h"

static bool can_read(const struct js_runtime *runtime, const char *what, js_error **error)
{
    return runtime->heap ||
           js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "this runtime's %s cannot be read", what);
}

const struct js_class *js_class_of(struct js_runtime *runtime, uint64_t object, js_error **error)
{
    static const struct js_class opaque = {.name = "object", .is_opaque = true};
    return runtime->heap ? runtime->heap->class_of(runtime, object, error) : &opaque;
}

const struct js_class *js_holder_class(struct js_runtime *runtime, uint64_t holder,
                                       js_error **error)
{
    return runtime->heap ? runtime->heap->holder_class(runtime, holder, error) : nullptr;
}

const struct js_class *js_mirrored_class(struct js_runtime *runtime, uint64_t mirror,
                                         js_error **error)
{
    return can_read(runtime, "classes", error)
               ? runtime->heap->mirrored_class(runtime, mirror, error)
               : nullptr;
}

bool js_find_classes(struct js_runtime *runtime, const char *name, GPtrArray *classes,
                     js_error **error)
{
    return !runtime->heap || runtime->heap->find_classes(runtime, name, classes, error);
}

bool js_find_class_names(struct js_runtime *runtime, const char *simple_name, GPtrArray *names,
                         js_error **error)
{
    return !runtime->heap || runtime->heap->find_class_names(runtime, simple_name, names, error);
}

const struct js_class *const *js_interfaces_of(struct js_runtime *runtime,
                                               const struct js_class *class, js_error **error)
{
    static const struct js_class *const none[] = {nullptr};
    if (!runtime->heap || class->element)
        return none;
    return runtime->heap->interfaces_of(runtime, class, error) ?: none;
}

bool js_has_begun_initializing(struct js_runtime *runtime, const struct js_class *class,
                               js_error **error)
{
    return can_read(runtime, "classes", error) &&
           runtime->heap->has_begun_initializing(runtime, class, error);
}

bool js_find_methods(struct js_runtime *runtime, const struct js_class *class, const char *name,
                     GPtrArray *methods, js_error **error)
{
    return can_read(runtime, "classes", error) &&
           (class->element || runtime->heap->find_methods(runtime, class, name, methods, error));
}

const char *js_returned_field(struct js_runtime *runtime, const struct js_method *method,
                              js_error **error)
{
    return can_read(runtime, "classes", error)
               ? runtime->heap->returned_field(runtime, method, error)
               : nullptr;
}

uint64_t js_statics_of(struct js_runtime *runtime, const struct js_class *class, js_error **error)
{
    return can_read(runtime, "static fields", error)
               ? runtime->heap->statics_of(runtime, class, error)
               : 0;
}

uint64_t js_resolve_handle(struct js_runtime *runtime, uint64_t handle, js_error **error)
{
    return can_read(runtime, "JNI references", error)
               ? runtime->heap->resolve_handle(runtime, handle, error)
               : 0;
}

size_t js_array_length(struct js_runtime *runtime, uint64_t array, js_error **error)
{
    return can_read(runtime, "arrays", error) ? runtime->heap->array_length(runtime, array, error)
                                              : 0;
}
