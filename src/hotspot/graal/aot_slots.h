/*
 * Decodes the GOT slots through which the scopes of AOT code refer to methods and classes. A slot
 * holds the offset of a name until the VM resolves it to a tagged pointer, so one frame can have
 * both kinds. Mirrors metadata_at and oop_at in JDK 11's aot/aotCompiledMethod.cpp.
 */
#pragma once

#include "hotspot/blob.h"
#include "hotspot/graal/aot_library.h"

/* Creates a method of which nothing but NAME is known. */
struct hs_method *hs_method_of_name(struct hs_vm *vm, const struct hs_aot_name *name);

/* SLOT is the slot's contents. A method whose class is not loaded gets only its name. */
struct hs_method *hs_aot_method(struct hs_vm *vm, const struct hs_code *code, uint64_t slot,
                                js_error **error);
/* Returns the location of a class's mirror, the only kind of oop constant in AOT debug info. */
struct js_location hs_aot_constant(struct hs_vm *vm, const struct hs_code *code, uint64_t slot,
                                   js_error **error);
