/*
 * Asks a runtime about its objects and classes. A runtime with no js_heap_ops knows where its
 * references are but not what they point to: its objects are opaque, and it has no classes.
 */
#pragma once

#include "model/runtime.h"

const struct js_class *js_class_of(struct js_runtime *runtime, uint64_t object, js_error **error);
/* Returns the class that a js_method's HOLDER refers to, or nullptr. */
const struct js_class *js_holder_class(struct js_runtime *runtime, uint64_t holder,
                                       js_error **error);
/*
 * Returns the class that the java.lang.Class at MIRROR stands for. For a primitive type it returns
 * nullptr and sets no error.
 */
const struct js_class *js_mirrored_class(struct js_runtime *runtime, uint64_t mirror,
                                         js_error **error);
/* Appends each loaded js_class that has this Java name. */
bool js_find_classes(struct js_runtime *runtime, const char *name, GPtrArray *classes,
                     js_error **error);

/* Appends, once each, the full names of the loaded classes that have this js_simple_name(). */
bool js_find_class_names(struct js_runtime *runtime, const char *simple_name, GPtrArray *names,
                         js_error **error);

/*
 * Returns all the interfaces that CLASS inherits from. The list ends in nullptr, and is empty for
 * an array or after a failure.
 */
const struct js_class *const *js_interfaces_of(struct js_runtime *runtime,
                                               const struct js_class *class, js_error **error);
/* Whether CLASS's static initializer has started. */
bool js_has_begun_initializing(struct js_runtime *runtime, const struct js_class *class,
                               js_error **error);
/* Appends each js_method with this NAME that CLASS itself declares. */
bool js_find_methods(struct js_runtime *runtime, const struct js_class *class, const char *name,
                     GPtrArray *methods, js_error **error);
/* If all that METHOD does is to return a field of `this`, returns that field's name. */
const char *js_returned_field(struct js_runtime *runtime, const struct js_method *method,
                              js_error **error);

/* Returns the object that holds CLASS's static fields. */
uint64_t js_statics_of(struct js_runtime *runtime, const struct js_class *class, js_error **error);
/* Returns the object that a JNI reference refers to. */
uint64_t js_resolve_handle(struct js_runtime *runtime, uint64_t handle, js_error **error);
size_t js_array_length(struct js_runtime *runtime, uint64_t array, js_error **error);

/*
 * Whether a reference may now need more than decompression, such as forwarding to a moved object.
 * GDB cannot follow such a reference by itself.
 */
static inline bool js_references_move(struct js_runtime *runtime)
{
    return !runtime->heap || runtime->heap->references_move(runtime);
}
