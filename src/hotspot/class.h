#pragma once

#include "hotspot/vm.h"

struct hs_class {
    struct js_class model;
    uint64_t klass;
    const struct js_field *injected; /* the fields that the VM adds */
    size_t injected_count;
};

const struct hs_class *hs_class(struct hs_vm *vm, uint64_t klass, js_error **error);

/* Any field of CLASS, injected ones included, or nullptr. */
const struct js_field *hs_class_field(const struct hs_class *class, const char *name);

const struct js_class *hs_holder_class(struct js_runtime *runtime, uint64_t klass,
                                       js_error **error);
bool hs_find_classes(struct js_runtime *runtime, const char *name, GPtrArray *classes,
                     js_error **error);

/* Where the VM keeps the address of KLASS's java.lang.Class, which holds its static fields. */
uint64_t hs_mirror_slot(const struct hs_vm *vm, uint64_t klass, js_error **error);
