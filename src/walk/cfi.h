/* Unwinds a native frame by its module's .eh_frame or .debug_frame, with libunwind. */
#pragma once

#include "model/runtime.h"

struct js_cfi;

struct js_cfi *js_cfi_create(struct js_target *target);
void js_cfi_destroy(struct js_cfi *cfi);

enum js_cfi_result { JS_CFI_STEPPED, JS_CFI_OUTERMOST, JS_CFI_NO_TABLE, JS_CFI_FAILED };

/* Moves WALK's registers to the caller. The last two results set ERROR. */
enum js_cfi_result js_cfi_step(struct js_cfi *cfi, struct js_walk *walk, js_error **error);

/* Whether an earlier step has found a rule for WALK's pc. */
bool js_cfi_has_cached_rule(struct js_cfi *cfi, const struct js_walk *walk);
