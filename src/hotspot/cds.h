/* The class data archive holds the JDK's own methods, and a core may leave it out. */
#pragma once

#include "hotspot/vm.h"

/* It has no build ID, so this tells the target which header a genuine copy starts with. */
void hs_trust_cds_archive(struct hs_vm *vm);
