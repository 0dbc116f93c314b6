/* Fetches many of the VM's structures level by level, ahead of the code that decodes them. */
#pragma once

#include "hotspot/vm.h"

/* Their headers, and what names their methods. */
void hs_prefetch_blobs(struct hs_vm *vm, const uint64_t *blobs, size_t count);
/* ADDRESSES holds those of JavaThreads. */
void hs_prefetch_threads(struct hs_vm *vm, const GArray *addresses);
