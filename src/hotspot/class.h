#pragma once

#include "hotspot/vm.h"

struct hs_class {
    struct js_class model;
    uint64_t klass;
    uint32_t instance_size;
    /* Its own static fields and those that the VM injects. */
    const struct js_field *other_fields;
    size_t other_field_count;
};

const struct hs_class *hs_class(struct hs_vm *vm, uint64_t klass, js_error **error);

/* Any field of CLASS, static and injected ones included, or NULL. */
const struct js_field *hs_class_field(const struct hs_class *class, const char *name);

/* The loaded class with this internal name, of which there must be only one, or NULL. */
const struct hs_class *hs_find_class(struct hs_vm *vm, const char *name, js_error **error);
