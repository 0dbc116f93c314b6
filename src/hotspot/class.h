/*
 * Decodes a Klass and its fields, and finds classes by name. Mirrors oops/klass.hpp,
 * oops/instanceKlass.hpp and oops/fieldInfo.hpp.
 */
#pragma once

#include "hotspot/vm.h"

struct hs_class {
    struct js_class model;
    uint64_t klass;
    const struct js_field *injected; /* the fields that the VM adds */
    size_t injected_count;
};

const struct hs_class *hs_class(struct hs_vm *vm, uint64_t klass, js_error **error);

/* Returns the instance field or injected field of CLASS that has this NAME, or nullptr. */
const struct js_field *hs_class_field(const struct hs_class *class, const char *name);

const struct js_class *hs_holder_class(struct js_runtime *runtime, uint64_t klass,
                                       js_error **error);
bool hs_find_classes(struct js_runtime *runtime, const char *name, GPtrArray *classes,
                     js_error **error);

/*
 * Returns the address of the slot that points at KLASS's mirror. The mirror is the java.lang.Class
 * object, which holds the static fields.
 */
uint64_t hs_mirror_slot(const struct hs_vm *vm, uint64_t klass, js_error **error);
