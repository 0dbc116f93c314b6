/* Reads many of the VM's structures in one batch, so that decoding them finds the pages cached. */
#pragma once

#include "hotspot/vm.h"

/* Prefetches the header of each of BLOBS that is not decoded yet. */
void hs_prefetch_blobs(struct hs_vm *vm, const uint64_t *blobs, size_t count);
/* Prefetches the JavaThreads at the uint64_t ADDRESSES, and their OSThreads. */
void hs_prefetch_threads(struct hs_vm *vm, const GArray *addresses);
