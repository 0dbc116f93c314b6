/* The arguments and slots of a guest function's FrameWithoutBoxing, as its variables. */
#pragma once

#include "hotspot/site.h"

/* SITE's other scopes must have been described. */
void hs_describe_guests(struct hs_vm *vm, struct hs_site *site);
