/*
 * Identifies the JVM's class data sharing (CDS) archive. The archive holds the JDK's own methods,
 * and a core may omit its pages, which must then be read from the file. Mirrors cds/filemap.hpp and
 * include/cds.h.
 */
#pragma once

#include "hotspot/vm.h"

/* An archive has no build ID, so this tells the target which header the right file starts with. */
void hs_trust_cds_archive(struct hs_vm *vm);
