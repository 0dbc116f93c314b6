/*
 * The state of the HotSpot decoder, and accessors that read the VM's structures by the field ids of
 * layout.h. An accessor fails if this VM does not export the field.
 */
#pragma once

#include "hotspot/caches.h"
#include "hotspot/cpu.h"
#include "hotspot/layout.h"
#include "model/runtime.h"

constexpr int HS_MAX_LIBRARIES = 24;

struct hs_code_heap {
    uint64_t start, limit; /* as reserved */
    uint64_t address;      /* of the CodeHeap */
};

struct hs_vm {
    struct js_runtime runtime;
    struct js_target *target;
    struct hs_vmstructs *vmstructs; /* nullptr if the target is a library's file */
    struct hs_layout layout;
    const struct hs_cpu *cpu;
    int slots[HS_SLOT_COUNT]; /* offset of each hs_slot, in words from the frame pointer */

    struct {
        bool compressed_oops, compressed_classes, compact_headers;
        bool zgc, generational_zgc, shenandoah, compiles, graal, shares_classes;
        bool passes_fields; /* the fields of value objects are passed as separate arguments */
        bool biased_locking, interprets, jvmci, white_box, replays_training;
        struct {
            int64_t invocations, min_invocations, events, backedges, notify_log;
        } thresholds; /* at which an interpreted method gets compiled */
        uint64_t debug_non_safepoints_at;
    } flags;
    struct hs_code_heap heaps[8];
    size_t heap_count;
    struct hs_library *libraries[HS_MAX_LIBRARIES];
    size_t library_count;
    GArray *codelets; /* nullptr until needed; codelets change only while the VM starts */
    uint64_t codelets_end;
    struct js_arena codelet_names;
    uint64_t call_stub_return;
    int64_t entry_offset; /* of JavaThread::_cont_entry; 0 until needed */
    uint64_t klass_base;
    unsigned klass_shift;
    struct js_class_files *class_files; /* nullptr until needed */
    struct hs_zgc *zgc;
    js_error *heap_problem;           /* why no object can be read */
    bool reads_despite_collection;    /* set only while a thread's name is read during a GC */
    char symbol_text[UINT16_MAX + 1]; /* scratch buffer for the longest possible Symbol */
};

struct js_runtime *hs_open(struct js_target *target, js_error **error);
/* TARGET is a jaotc library's file. */
struct js_runtime *hs_open_library(struct js_target *target, js_error **error);

static inline struct hs_vm *hs_vm_of(struct js_runtime *runtime)
{
    return (struct hs_vm *)runtime;
}

#define hs_new(vm, type, count) js_arena_new(&(vm)->runtime.epoch->arena, type, count)

static inline bool hs_has(const struct hs_vm *vm, enum hs_field_id id)
{
    return vm->layout.fields[id].is_present;
}

static inline uint64_t hs_field_offset(const struct hs_vm *vm, const struct hs_field *field,
                                       js_error **error)
{
    if (!field->is_present && !vm->vmstructs)
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "that needs a JVM, and this is only a library");
    else if (!field->is_present)
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "this JVM (release %d) does not export %s",
                vm->layout.release, field->name);
    return field->offset;
}

/* Returns the offset of a field, or the address of a static one. */
static inline uint64_t hs_offset(const struct hs_vm *vm, enum hs_field_id id, js_error **error)
{
    return hs_field_offset(vm, &vm->layout.fields[id], error);
}

static inline uint64_t hs_sizeof(const struct hs_vm *vm, enum hs_type_id id, js_error **error)
{
    return hs_field_offset(vm, &vm->layout.sizes[id], error);
}

static inline int64_t hs_constant(const struct hs_vm *vm, enum hs_constant_id id, js_error **error)
{
    return (int64_t)hs_field_offset(vm, &vm->layout.constants[id], error);
}

/*
 * Refuses to read WHAT, whose layout the VM does not export, on a release that is newer than any
 * tested one. A guess could give wrong values without any error.
 */
static inline bool hs_fail_untested(const struct hs_vm *vm, const char *what, js_error **error)
{
    return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED,
                   "%s cannot be read on JDK %d, which is newer than this jitscope knows", what,
                   vm->layout.release);
}

static inline uint64_t hs_get(const struct hs_vm *vm, uint64_t object, enum hs_field_id id,
                              js_error **error)
{
    uint64_t offset = hs_offset(vm, id, error);
    return js_read_unsigned(vm->target, object + offset, vm->layout.fields[id].width, error);
}

static inline int64_t hs_get_signed(const struct hs_vm *vm, uint64_t object, enum hs_field_id id,
                                    js_error **error)
{
    unsigned unused_bits = (64 - 8 * vm->layout.fields[id].width) % 64;
    return (int64_t)(hs_get(vm, object, id, error) << unused_bits) >> unused_bits;
}

static inline uint64_t hs_get_static(const struct hs_vm *vm, enum hs_field_id id, js_error **error)
{
    return hs_get(vm, 0, id, error);
}

static inline uint64_t hs_slot_address(const struct hs_vm *vm, uint64_t fp, enum hs_slot slot)
{
    return fp + vm->slots[slot] * JS_WORD;
}

/* Where the frame pointer would be in a frame that ends at END. */
static inline uint64_t hs_fp_of_frame(const struct hs_vm *vm, uint64_t end)
{
    return end - vm->slots[HS_SLOT_FRAME_END] * JS_WORD;
}

/* Where the return address is in a frame that ends at END, which is its sender's stack pointer. */
static inline uint64_t hs_return_address_slot(const struct hs_vm *vm, uint64_t end)
{
    return hs_slot_address(vm, hs_fp_of_frame(vm, end), HS_SLOT_RETURN_ADDRESS);
}

static inline struct hs_caches *hs_caches(const struct hs_vm *vm)
{
    return js_epoch_cache(vm->runtime.epoch, &hs_cache_type);
}

static inline gpointer hs_cache_lookup(GHashTable *cache, uint64_t key)
{
    return g_hash_table_lookup(cache, js_key(key));
}

/*
 * Like hs_cache_lookup(), with a small direct-mapped cache in front. Use it for the lookups that
 * every frame makes, since most of them repeat a recent one.
 */
static inline gpointer hs_cache_lookup_hot(struct hs_vm *vm, GHashTable *cache, uint64_t key)
{
    struct hs_hit *hit = &hs_caches(vm)->hits[js_hash(key) >> 56];
    if (hit->key != key || hit->table != cache || !hit->value)
        *hit = (struct hs_hit){cache, key, hs_cache_lookup(cache, key)};
    return hit->value;
}

/* Caches and returns VALUE. If there is an error, caches nothing and returns nullptr. */
static inline gpointer hs_cache_insert(GHashTable *cache, uint64_t key, const void *value,
                                       js_error *const *error)
{
    if (*error)
        return nullptr;
    g_hash_table_insert(cache, js_key(key), (gpointer)value);
    return (gpointer)value;
}
