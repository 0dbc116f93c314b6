/*
 * Shows the functions of Truffle's guest languages as frames. Truffle runs each guest function in
 * OptimizedCallTarget.executeRootNode. Every activation of that method gets an extra scope, named
 * guest.FUNCTION, whose variables are the slots of the guest frame.
 */
#pragma once

#include "hotspot/site.h"

bool hs_runs_guest(const struct js_method *method);

/* If CODE was compiled for a guest function, makes that function the method of CODE. */
void hs_name_guest_code(struct hs_vm *vm, struct hs_code *code);

/* Adds the guest scopes to a new SITE. CODE is nullptr for a site in the interpreter. */
void hs_add_guests(struct hs_vm *vm, const struct hs_code *code, struct hs_site *site);

/*
 * Returns FRAME's site with its guest functions named. Frames at one pc can run different guest
 * functions, and their slots can have different types, so they cannot all share a site.
 */
struct js_site *hs_guest_site_of(struct hs_vm *vm, const struct js_frame *frame,
                                 const struct js_registers *registers);
