/*
 * The slots by which the scopes of AOT code name methods and classes. Each holds a name until the
 * VM needs it, so one frame can have both kinds.
 */
#pragma once

#include "hotspot/blob.h"
#include "hotspot/graal/aot_library.h"

/* A method of which nothing but NAME is known. */
struct hs_method *hs_method_of_name(struct hs_vm *vm, const struct hs_aot_name *name);

/* SLOT is what the slot holds. A method whose class is not loaded has only its name. */
struct hs_method *hs_aot_method(struct hs_vm *vm, const struct hs_code *code, uint64_t slot,
                                js_error **error);
/* The only constants are classes. */
struct js_location hs_aot_constant(struct hs_vm *vm, const struct hs_code *code, uint64_t slot,
                                   js_error **error);
