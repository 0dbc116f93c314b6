/* Presents the arguments and slots in a Truffle FrameWithoutBoxing as a guest scope's variables. */
#pragma once

#include "hotspot/site.h"

/* The Java scopes of SITE must already have been described. */
void hs_describe_guests(struct hs_vm *vm, struct hs_site *site);
