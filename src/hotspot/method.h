#pragma once

#include "hotspot/vm.h"

/* A word that was read on the way to a method's name. */
struct hs_link {
    uint64_t address, value;
};

enum hs_link_id {
    HS_TO_CONST_METHOD,
    HS_TO_POOL,
    HS_TO_HOLDER,
    HS_TO_NAME_INDEX,
    HS_TO_CLASS_NAME, /* from here on they point at Symbols */
    HS_TO_NAME,
    HS_TO_DESCRIPTOR,
    HS_LINK_COUNT
};

struct hs_method {
    struct js_method model;
    uint64_t address, const_method, bytecode; /* 0 if only its name is known */
    bool has_mapped_lines;                    /* see hs_map_lines() */
    bool runs_guest;                          /* it is where Truffle calls a guest function */
    struct hs_link links[HS_LINK_COUNT];
};

struct hs_method *hs_method(struct hs_vm *vm, uint64_t address, js_error **error);

/* nullptr, with no error, if KLASS itself declares no such method. */
struct hs_method *hs_declared_method(struct hs_vm *vm, uint64_t klass, const char *name,
                                     const char *descriptor, js_error **error);

/* A method that the VM has no record of. The strings must last as long as the arena. */
struct hs_method *hs_named_method(struct hs_vm *vm, const char *class_name, const char *name,
                                  const char *descriptor);

/* Sets the model's body. */
bool hs_method_load_body(struct hs_vm *vm, struct hs_method *method, js_error **error);
