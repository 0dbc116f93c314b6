#include "hotspot/prefetch.h"

#include "hotspot/blob.h"

void hs_prefetch_blobs(struct hs_vm *vm, const uint64_t *blobs, size_t count)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct js_range));
    for (size_t i = 0; i < count; i++) {
        if (!hs_cached(vm->caches.blobs, blobs[i]))
            hs_want_blob(vm, blobs[i], ranges);
    }
    js_prefetch(vm->target, ranges);
}
