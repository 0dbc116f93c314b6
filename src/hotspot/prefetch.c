#include "hotspot/prefetch.h"

#include "hotspot/blob.h"

void hs_prefetch_blobs(struct hs_vm *vm, const uint64_t *blobs, size_t count)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct js_range));
    for (size_t i = 0; i < count; i++) {
        if (!hs_cache_lookup(hs_caches(vm)->blobs, blobs[i]))
            hs_add_blob_range(vm, blobs[i], ranges);
    }
    js_prefetch(vm->target, ranges);
}

/* The range of offsets that covers all the fields in IDS. */
static struct js_range extent(const struct hs_vm *vm, const enum hs_field_id *ids, size_t count)
{
    enum { LARGEST_FIELD = 3 * JS_WORD };
    struct js_range range = {JS_PAGE_SIZE, 0};
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = vm->layout.fields[ids[i]].offset;
        if (hs_has(vm, ids[i]) && offset < JS_PAGE_SIZE)
            range =
                (struct js_range){MIN(range.start, offset), MAX(range.end, offset + LARGEST_FIELD)};
    }
    return range;
}

#define EXTENT(vm, ...)                                                                            \
    extent(vm, (enum hs_field_id[]){__VA_ARGS__}, G_N_ELEMENTS(((enum hs_field_id[]){__VA_ARGS__})))

/* Fetches FIELDS of each structure in ADDRESSES. */
static void fetch_each(struct hs_vm *vm, const GArray *addresses, struct js_range fields)
{
    g_autoptr(GArray) ranges =
        g_array_sized_new(false, false, sizeof(struct js_range), addresses->len);
    for (guint i = 0; i < addresses->len; i++) {
        uint64_t address = g_array_index(addresses, uint64_t, i);
        struct js_range range = {address + fields.start, address + fields.end};
        if (address)
            g_array_append_val(ranges, range);
    }
    js_prefetch(vm->target, ranges);
}

/* Returns the value of field ID in each structure in ADDRESSES. */
static GArray *read_field_of_each(const struct hs_vm *vm, const GArray *addresses,
                                  enum hs_field_id id)
{
    GArray *next = g_array_sized_new(false, false, sizeof(uint64_t), addresses->len);
    for (guint i = 0; i < addresses->len; i++) {
        g_autoptr(js_error) ignored = nullptr;
        uint64_t address = hs_get(vm, g_array_index(addresses, uint64_t, i), id, &ignored);
        g_array_append_val(next, address);
    }
    return next;
}

void hs_prefetch_threads(struct hs_vm *vm, const GArray *addresses)
{
    if (!vm->target->ops->read_spans)
        return;
    fetch_each(vm, addresses,
               EXTENT(vm, HS_THREAD_OBJECT, HS_THREAD_MOUNTED, HS_THREAD_STATE, HS_THREAD_ANCHOR,
                      HS_THREAD_STACK_BASE, HS_THREAD_STACK_SIZE, HS_THREAD_OS_THREAD,
                      HS_THREAD_PENDING_MONITOR, HS_THREAD_WAITING_MONITOR));
    g_autoptr(GArray) os_threads = read_field_of_each(vm, addresses, HS_THREAD_OS_THREAD);
    fetch_each(vm, os_threads,
               EXTENT(vm, HS_OS_THREAD_ID, HS_OS_THREAD_STATE, HS_OS_THREAD_POINTER));
}
