/*
 * Decodes object headers, and turns references into addresses under any collector. Mirrors
 * oops/oop.hpp, oops/compressedOops.hpp and runtime/jniHandles.hpp.
 */
#pragma once

#include "hotspot/class.h"

void hs_heap_init(struct hs_vm *vm);

const struct js_class *hs_class_of(struct js_runtime *runtime, uint64_t object, js_error **error);
size_t hs_array_length(struct js_runtime *runtime, uint64_t array, js_error **error);
uint64_t hs_locate(struct js_runtime *runtime, uint64_t bits, enum js_encoding encoding,
                   const struct js_frame *frame, js_error **error);
bool hs_references_move(struct js_runtime *runtime);

/* Whether a collector has stopped the world. */
bool hs_is_collecting(struct hs_vm *vm);

/* The address of the object that field ID of the VM structure at HOLDER refers to. */
uint64_t hs_get_object(struct hs_vm *vm, uint64_t holder, enum hs_field_id id, js_error **error);

const struct js_class *hs_mirrored_class(struct js_runtime *runtime, uint64_t mirror,
                                         js_error **error);
uint64_t hs_statics_of(struct js_runtime *runtime, const struct js_class *class, js_error **error);
uint64_t hs_resolve_handle(struct js_runtime *runtime, uint64_t handle, js_error **error);

/* The address of KLASS's java.lang.Class object. */
uint64_t hs_mirror_of(struct hs_vm *vm, uint64_t klass, js_error **error);
