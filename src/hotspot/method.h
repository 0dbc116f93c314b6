/*
 * Decodes a Method: its name, bytecode, line table, local variable table and exception table.
 * Mirrors oops/method.hpp and oops/constMethod.hpp.
 */
#pragma once

#include "hotspot/vm.h"

/*
 * A word that was read on the way from a Method to its name. stale.c reads these words again to
 * tell whether the address still holds the same method.
 */
struct hs_link {
    uint64_t address, value;
};

enum hs_link_id {
    HS_TO_CONST_METHOD,
    HS_TO_POOL,
    HS_TO_HOLDER,
    HS_TO_NAME_INDEX,
    HS_TO_CLASS_NAME, /* this link and the later ones point at Symbols */
    HS_TO_NAME,
    HS_TO_DESCRIPTOR,
    HS_LINK_COUNT
};

struct hs_method {
    struct js_method model;
    uint64_t address, const_method, bytecode; /* 0 if only the name is known */
    bool has_mapped_lines;                    /* see hs_map_lines() */
    bool runs_guest;                          /* Truffle calls guest functions from this method */
    struct hs_link links[HS_LINK_COUNT];
};

struct hs_method *hs_method(struct hs_vm *vm, uint64_t address, js_error **error);

/* Returns nullptr, with no error, if KLASS itself declares no such method. */
struct hs_method *hs_declared_method(struct hs_vm *vm, uint64_t klass, const char *name,
                                     const char *descriptor, js_error **error);

/*
 * Creates a method that has no Method in the VM. The strings must last as long as the current
 * epoch.
 */
struct hs_method *hs_named_method(struct hs_vm *vm, const char *class_name, const char *name,
                                  const char *descriptor);

/* Reads the bytecode and its tables into the model's body, unless that is already set. */
bool hs_method_load_body(struct hs_vm *vm, struct hs_method *method, js_error **error);
