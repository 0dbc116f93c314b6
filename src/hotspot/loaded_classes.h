/* Searches the loaded classes, without decoding their fields or their methods. */
#pragma once

#include "hotspot/method.h"

/* Appends the uint64_t Klass of each class that is not an array class. */
bool hs_list_klasses(struct hs_vm *vm, GArray *klasses, js_error **error);
bool hs_is_array_klass(const struct hs_vm *vm, uint64_t klass, js_error **error);
bool hs_is_interface(const struct hs_vm *vm, uint64_t klass, js_error **error);
/* Whether the class's bytecode has been rewritten, so that it can run and be inlined. */
bool hs_is_linked(const struct hs_vm *vm, uint64_t klass, js_error **error);
bool hs_is_initialized(const struct hs_vm *vm, uint64_t klass, js_error **error);

/* Appends the uint64_t address of each Method that KLASS declares. */
bool hs_list_methods(const struct hs_vm *vm, uint64_t klass, GArray *methods, js_error **error);

/* Whether KLASS's constant pool holds one of SYMBOLS, a set of Symbol addresses. */
bool hs_pool_has_symbol(const struct hs_vm *vm, uint64_t klass, GHashTable *symbols,
                        js_error **error);
/* Whether KLASS's constant pool refers to a constructor of one of CLASS_NAMES, a set of Symbols. */
bool hs_pool_has_constructor(struct hs_vm *vm, uint64_t klass, GHashTable *class_names,
                             js_error **error);

/* Returns the Symbol of the class that the call at BCI names. METHOD's body must be loaded. */
uint64_t hs_called_class(struct hs_vm *vm, const struct hs_method *method, unsigned bci,
                         js_error **error);
