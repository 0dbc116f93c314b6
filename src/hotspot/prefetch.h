/* Fetches many of the VM's structures at once, ahead of the code that decodes them. */
#pragma once

#include "hotspot/vm.h"

/* The headers of those that are not decoded yet. */
void hs_prefetch_blobs(struct hs_vm *vm, const uint64_t *blobs, size_t count);
/* ADDRESSES holds those of JavaThreads. */
void hs_prefetch_threads(struct hs_vm *vm, const GArray *addresses);
