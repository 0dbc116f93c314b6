#pragma once

#include "hotspot/vm.h"

struct hs_method {
    struct js_method model;
    uint64_t const_method, bytecode; /* addresses */
};

struct hs_method *hs_method(struct hs_vm *vm, uint64_t address, js_error **error);

/* Sets the model's body. */
bool hs_method_load_body(struct hs_vm *vm, struct hs_method *method, js_error **error);
