/*
 * Decodes a Klass and its members, and finds classes by name. Mirrors oops/klass.hpp,
 * oops/instanceKlass.hpp and oops/fieldInfo.hpp.
 */
#pragma once

#include "hotspot/vm.h"

struct hs_class {
    struct js_class model;
    uint64_t klass;
    const struct js_field *injected; /* the fields that the VM adds */
    size_t injected_count;
    const struct js_class **interfaces; /* nullptr until needed */
};

const struct hs_class *hs_class(struct hs_vm *vm, uint64_t klass, js_error **error);

/* Returns the instance field or injected field of CLASS that has this NAME, or nullptr. */
const struct js_field *hs_class_field(const struct hs_class *class, const char *name);

const struct js_class *hs_holder_class(struct js_runtime *runtime, uint64_t klass,
                                       js_error **error);
bool hs_find_classes(struct js_runtime *runtime, const char *name, GPtrArray *classes,
                     js_error **error);
bool hs_find_class_names(struct js_runtime *runtime, const char *simple_name, GPtrArray *names,
                         js_error **error);
const struct js_class *const *hs_interfaces_of(struct js_runtime *runtime,
                                               const struct js_class *model, js_error **error);
bool hs_has_begun_initializing(struct js_runtime *runtime, const struct js_class *class,
                               js_error **error);
bool hs_find_methods(struct js_runtime *runtime, const struct js_class *class, const char *name,
                     GPtrArray *methods, js_error **error);
const char *hs_returned_field(struct js_runtime *runtime, const struct js_method *model,
                              js_error **error);

/*
 * Returns the address of the slot that points at KLASS's mirror. The mirror is the java.lang.Class
 * object, which holds the static fields.
 */
uint64_t hs_mirror_slot(const struct hs_vm *vm, uint64_t klass, js_error **error);
