/*
 * ZGC moves objects while the program runs and heals references lazily, so a field or a blocked
 * thread's stack can point at a copy that is gone. These functions compute the address that ZGC's
 * load barrier would. Mirrors gc/z/zBarrier.inline.hpp and gc/z/zForwarding.inline.hpp.
 */
#pragma once

#include "hotspot/vm.h"

/* The caller frees the result with g_free(). */
struct hs_zgc *hs_zgc_open(struct hs_vm *vm, js_error **error);

uint64_t hs_zgc_locate_field(struct hs_vm *vm, uint64_t pointer, js_error **error);
/* POINTER comes from FRAME, or from compiled code if FRAME is nullptr. */
uint64_t hs_zgc_locate_root(struct hs_vm *vm, uint64_t pointer, const struct js_frame *frame,
                            js_error **error);
