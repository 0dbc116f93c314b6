#include "hotspot/code_cache.h"

#include <stdlib.h>

#include "hotspot/graal/aot_code.h"
#include "hotspot/prefetch.h"

constexpr int FREE_SEGMENT = 0xFF;
constexpr int MAX_BLOBS = 1 << 24;

static void add_heap(struct hs_vm *vm, uint64_t heap, js_error **error)
{
    uint64_t memory = heap + hs_offset(vm, HS_HEAP_MEMORY, error);
    uint64_t segments = heap + hs_offset(vm, HS_HEAP_SEGMENT_MAP, error);
    struct js_range range = {hs_get(vm, memory, HS_SPACE_LOW, error),
                             hs_get(vm, memory, HS_SPACE_LIMIT, error)};
    /* HotSpot registers a jaotc library as a CodeHeap that has no segment map and no blobs. */
    bool is_library = !hs_get(vm, segments, HS_SPACE_HIGH, error);
    if (is_library && !*error)
        hs_add_library(vm, heap, range);
    else if (vm->heap_count < G_N_ELEMENTS(vm->heaps))
        vm->heaps[vm->heap_count++] = (struct hs_code_heap){range.start, range.end, heap};
}

static int compare_heaps(const void *left, const void *right)
{
    const struct hs_code_heap *a = left;
    const struct hs_code_heap *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void add_heaps(struct hs_vm *vm, js_error **error)
{
    constexpr int MAX_HEAPS = 1000;
    uint64_t heaps = hs_get_static(vm, HS_CODE_HEAPS, error);
    uint64_t data = hs_get(vm, heaps, HS_GROWABLE_DATA, error);
    uint32_t count = js_read_i32(vm->target, heaps, error);
    for (uint64_t i = 0; i < MIN(count, MAX_HEAPS); i++)
        add_heap(vm, js_read_word(vm->target, data + i * JS_WORD, error), error);
}

bool hs_code_cache_init(struct hs_vm *vm, js_error **error)
{
    if (hs_has(vm, HS_CODE_HEAP))
        add_heap(vm, hs_get_static(vm, HS_CODE_HEAP, error), error);
    else
        add_heaps(vm, error);
    qsort(vm->heaps, vm->heap_count, sizeof *vm->heaps, compare_heaps);
    for (size_t i = 0; i < vm->heap_count; i++)
        vm->runtime.code_ranges[i] = (struct js_range){vm->heaps[i].start, vm->heaps[i].limit};
    for (size_t i = 0; i < vm->library_count; i++)
        vm->runtime.code_ranges[vm->heap_count + i] = vm->libraries[i]->range;
    vm->runtime.code_range_count = vm->heap_count + vm->library_count;
    return !*error;
}

static const struct hs_code_heap *heap_at(const struct hs_vm *vm, uint64_t pc)
{
    for (size_t i = 0; i < vm->heap_count; i++) {
        if (pc >= vm->heaps[i].start && pc < vm->heaps[i].limit)
            return &vm->heaps[i];
    }
    return nullptr;
}

bool hs_owns(const struct js_runtime *runtime, uint64_t pc)
{
    const struct hs_vm *vm = (const struct hs_vm *)runtime;
    return heap_at(vm, pc) || hs_library_at(vm, pc);
}

static unsigned segment_shift(const struct hs_vm *vm, const struct hs_code_heap *heap,
                              js_error **error)
{
    return hs_get(vm, heap->address, HS_HEAP_SEGMENT_SHIFT, error) % 32;
}

static uint64_t committed_end(const struct hs_vm *vm, const struct hs_code_heap *heap,
                              js_error **error)
{
    uint64_t memory = heap->address + hs_offset(vm, HS_HEAP_MEMORY, error);
    return MIN(hs_get(vm, memory, HS_SPACE_HIGH, error), heap->limit);
}

static uint64_t segment_map(const struct hs_vm *vm, const struct hs_code_heap *heap,
                            js_error **error)
{
    return hs_get(vm, heap->address + hs_offset(vm, HS_HEAP_SEGMENT_MAP, error), HS_SPACE_LOW,
                  error);
}

/*
 * Returns the HeapBlock that contains PC, or 0. Each byte of the segment map says how many
 * segments to go back towards the start of the block: see CodeHeap::find_block_for.
 */
static uint64_t block_at(const struct hs_vm *vm, const struct hs_code_heap *heap, uint64_t pc,
                         js_error **error)
{
    if (!heap || pc >= committed_end(vm, heap, error))
        return 0;
    unsigned shift = segment_shift(vm, heap, error);
    uint64_t segment = (pc - heap->start) >> shift;
    uint64_t map = segment_map(vm, heap, error);
    for (uint8_t back; (back = js_read_u8(vm->target, map + segment, error)); segment -= back) {
        if (back == FREE_SEGMENT || back > segment)
            return 0;
    }
    return heap->start + (segment << shift);
}

/* Returns the address of the blob in BLOCK, or 0 if BLOCK is 0 or free. */
static uint64_t blob_in(const struct hs_vm *vm, uint64_t block, js_error **error)
{
    return block && hs_get(vm, block, HS_BLOCK_USED, error)
               ? block + hs_sizeof(vm, HS_SIZEOF_HEAP_BLOCK, error)
               : 0;
}

const struct hs_code *hs_code_at(struct hs_vm *vm, uint64_t pc, js_error **error)
{
    uint64_t blob = blob_in(vm, block_at(vm, heap_at(vm, pc), pc, error), error);
    const struct hs_code *code = blob ? hs_blob(vm, blob, error) : nullptr;
    struct hs_library *library = hs_library_at(vm, pc);
    if (library)
        code = hs_aot_code_at(vm, library, pc, error);
    if (code && code->kind != HS_DEAD && pc >= code->blob && pc <= code->model.end)
        return code;
    js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "there is no generated code at 0x%" PRIx64, pc);
    return nullptr;
}

const struct js_code *hs_model_code_at(struct js_runtime *runtime, uint64_t pc, js_error **error)
{
    return (const struct js_code *)hs_code_at(hs_vm_of(runtime), pc, error);
}

void hs_identify_code_at(const struct hs_vm *vm, const GArray *pcs, GArray *identities)
{
    g_autoptr(GArray) headers = g_array_new(false, false, sizeof(struct js_range));
    for (uint64_t i = 0, previous = 0; i < pcs->len; i++) {
        g_autoptr(js_error) error = nullptr;
        uint64_t pc = g_array_index(pcs, uint64_t, i);
        uint64_t block = block_at(vm, heap_at(vm, pc), pc, &error);
        if (block && block != previous && !error)
            hs_add_blob_range(vm, block + hs_sizeof(vm, HS_SIZEOF_HEAP_BLOCK, &error), headers);
        previous = block;
    }
    js_prefetch(vm->target, headers);
    for (guint i = 0; i < headers->len; i++) {
        g_autoptr(js_error) error = nullptr;
        uint64_t blob = blob_in(vm, g_array_index(headers, struct js_range, i).start, &error);
        if (!blob || !hs_is_nmethod(vm, blob, &error))
            continue;
        struct js_identity identity = {blob, hs_blob_identity(vm, blob, true, &error)};
        if (!error)
            g_array_append_val(identities, identity);
    }
}

/* Appends the blob address of every block, including the free blocks. */
static void find_blobs(struct hs_vm *vm, const struct hs_code_heap *heap, GArray *blobs,
                       js_error **error)
{
    unsigned shift = segment_shift(vm, heap, error);
    uint64_t count = (committed_end(vm, heap, error) - heap->start) >> shift;
    uint64_t map = segment_map(vm, heap, error);
    uint64_t first_blob = heap->start + hs_sizeof(vm, HS_SIZEOF_HEAP_BLOCK, error);
    uint8_t marks[JS_PAGE_SIZE];
    for (uint64_t done = 0; done < count && blobs->len < MAX_BLOBS; done += sizeof marks) {
        size_t size = MIN(count - done, sizeof marks);
        if (!js_read(vm->target, map + done, marks, size, error))
            return;
        for (const uint8_t *at = marks; (at = memchr(at, 0, marks + size - at)); at++) {
            uint64_t blob = first_blob + ((done + (at - marks)) << shift);
            g_array_append_val(blobs, blob);
        }
    }
    if (blobs->len >= MAX_BLOBS)
        js_corrupt(error, "the code cache has more than %d pieces of code", MAX_BLOBS);
}

/* Returns nullptr if the block is free. */
static const struct hs_code *blob_if_used(struct hs_vm *vm, uint64_t blob, js_error **error)
{
    uint64_t block = blob - hs_sizeof(vm, HS_SIZEOF_HEAP_BLOCK, error);
    return hs_cache_lookup(hs_caches(vm)->blobs, blob) || hs_get(vm, block, HS_BLOCK_USED, error)
               ? hs_blob(vm, blob, error)
               : nullptr;
}

static void list_heap(struct hs_vm *vm, const struct hs_code_heap *heap, GPtrArray *codes,
                      size_t *skipped, js_error **error)
{
    enum { BATCH = 8192 };
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(uint64_t));
    find_blobs(vm, heap, list, error);
    js_error_prefix(error, "the map of the code heap at 0x%" PRIx64, heap->start);
    const uint64_t *blobs = (const uint64_t *)list->data;
    uint64_t previous_end = 0;
    for (guint i = 0; i < list->len; i++) {
        if (i % BATCH == 0)
            hs_prefetch_blobs(vm, blobs + i, MIN(list->len - i, BATCH));
        g_autoptr(js_error) blob_error = nullptr;
        const struct hs_code *code =
            blobs[i] < previous_end ? nullptr : blob_if_used(vm, blobs[i], &blob_error);
        *skipped += blob_error != nullptr;
        if (!code || code->model.end == code->model.start)
            continue;
        if (code->kind != HS_DEAD && !code->is_unfinished)
            g_ptr_array_add(codes, (gpointer)code);
        previous_end = code->model.end;
    }
}

static int compare_codes(gconstpointer left, gconstpointer right)
{
    const struct js_code *a = *(const struct js_code *const *)left;
    const struct js_code *b = *(const struct js_code *const *)right;
    return (a->start > b->start) - (a->start < b->start);
}

bool hs_list_code(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped, js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    for (size_t i = 0; i < vm->heap_count && !*error; i++) {
        list_heap(vm, &vm->heaps[i], codes, skipped, error);
        if (!*error || (!codes->len && i + 1 == vm->heap_count))
            continue;
        /* Warn of a damaged heap and go on, so that the code in the other heaps is listed. */
        js_target_warn(vm->target, "%s", (*error)->message);
        js_error_clear(error);
        ++*skipped;
    }
    for (size_t i = 0; i < vm->library_count; i++)
        hs_list_aot_code(vm, vm->libraries[i], codes, skipped, error);
    if (vm->library_count && !*error)
        g_ptr_array_sort(codes, compare_codes);
    return !*error;
}
