/*
 * Decodes oop maps. They mark a blob's safepoints, list the references that are live there, and say
 * where a stub saved its caller's registers. Mirrors compiler/oopMap.hpp.
 */
#pragma once

#include "hotspot/blob.h"

struct hs_saved_register {
    int number;
    uint32_t offset; /* from the stack pointer */
};

struct hs_oop_map {
    bool is_present;
    const struct hs_saved_register *saved;
    size_t saved_count;
};

/* Tells whether PC has an oop map. The saved registers are read only for a stub. */
bool hs_find_oop_map(struct hs_vm *vm, const struct hs_code *code, uint64_t pc,
                     struct hs_oop_map *map, js_error **error);

/* One entry of an oop map: an OopMapValue. */
struct hs_oop_map_value {
    enum { HS_OOP, HS_NARROW_OOP, HS_SAVED_REGISTER, HS_DERIVED_OOP, HS_NO_ROOT } kind;
    struct js_location location;
    int saved_register;
};

/* Appends the hs_oop_map_values of the map at PC, if there is one. */
bool hs_list_roots(struct hs_vm *vm, const struct hs_code *code, uint64_t pc, GArray *roots,
                   js_error **error);

/* Returns the register whose first slot is VM_REG, or JS_NO_REGISTER. */
int hs_register(struct hs_vm *vm, uint32_t vm_reg, js_error **error);
