/*
 * ZGC moves objects while the program runs and mends references lazily, so a field or a sleeping
 * thread's stack can point at a copy that is gone. These functions do what its load barrier would.
 */
#pragma once

#include "hotspot/vm.h"

/* The caller frees the result with g_free(). */
struct hs_zgc *hs_zgc_open(struct hs_vm *vm, js_error **error);

uint64_t hs_zgc_locate_field(struct hs_vm *vm, uint64_t pointer, js_error **error);
/* POINTER is from FRAME, or from compiled code if that is nullptr. */
uint64_t hs_zgc_locate_root(struct hs_vm *vm, uint64_t pointer, const struct js_frame *frame,
                            js_error **error);
