/*
 * Truffle runs each guest function in OptimizedCallTarget.executeRootNode. Every such activation
 * gets a scope of its own, named guest.FUNCTION, whose variables are the slots of its frame.
 */
#pragma once

#include "hotspot/site.h"

bool hs_runs_guest(const struct js_method *method);

/* If CODE is a guest function's, makes that function its method. */
void hs_name_guest_code(struct hs_vm *vm, struct hs_code *code);

/* Adds the guests' scopes to a new site of CODE, which is nullptr in the interpreter. */
void hs_add_guests(struct hs_vm *vm, const struct hs_code *code, struct hs_site *site);

/* Which function a scope runs, and the type of each slot, can differ from frame to frame. */
struct js_site *hs_guest_site_of(struct hs_vm *vm, const struct js_frame *frame,
                                 const struct js_registers *registers);
