#include "hotspot/gc/heap.h"

#include "hotspot/gc/zgc.h"
#include "java/object.h"

constexpr int OBJECT_ALIGNMENT = 8;

static uint64_t length_offset(const struct hs_vm *vm, js_error **error)
{
    if (vm->flags.compact_headers)
        return JS_WORD;
    return hs_offset(vm, HS_OOP_KLASS, error) +
           (vm->flags.compressed_classes ? sizeof(uint32_t) : JS_WORD);
}

/*
 * Walking a stack does not need the heap, so a failure here is reported only when an object is
 * read.
 */
void hs_heap_init(struct hs_vm *vm)
{
    g_autoptr(js_error) error = nullptr;
    struct js_runtime *runtime = &vm->runtime;
    runtime->reference_size = vm->flags.compressed_oops ? sizeof(uint32_t) : JS_WORD;
    if (vm->flags.compressed_oops) {
        runtime->reference_base = hs_get_static(vm, HS_OOP_BASE, &error);
        runtime->reference_shift = hs_get_static(vm, HS_OOP_SHIFT, &error) % 64;
    }
    if (vm->flags.compressed_classes) {
        vm->klass_base = hs_get_static(vm, HS_KLASS_BASE, &error);
        vm->klass_shift = hs_get_static(vm, HS_KLASS_SHIFT, &error) % 64;
    }
    if (vm->flags.zgc)
        vm->zgc = hs_zgc_open(vm, &error);
    uint64_t reserved =
        hs_get_static(vm, HS_HEAP, &error) + hs_offset(vm, HS_HEAP_RESERVED, &error);
    runtime->heap_start = js_read_word(vm->target, reserved, &error);
    runtime->heap_end =
        runtime->heap_start + JS_WORD * js_read_word(vm->target, reserved + JS_WORD, &error);
    /* ZGC's addresses carry colour bits, and it does not record its range in _reserved. */
    if (vm->flags.zgc)
        runtime->heap_end = UINT64_MAX;
    uint64_t flag =
        hs_get_static(vm, HS_HEAP, &error) + hs_offset(vm, HS_HEAP_IS_COLLECTING, &error);
    runtime->collecting_flag = error ? 0 : flag;
    if (!error && hs_has(vm, HS_HEAP_COLLECTIONS))
        runtime->collection_count =
            hs_get_static(vm, HS_HEAP, &error) + hs_offset(vm, HS_HEAP_COLLECTIONS, &error);
    vm->heap_problem = g_steal_pointer(&error);
}

bool hs_is_collecting(struct hs_vm *vm)
{
    if (hs_caches(vm)->heap_state == HS_UNCHECKED) {
        g_autoptr(js_error) error = nullptr;
        bool is_set = hs_get(vm, hs_get_static(vm, HS_HEAP, &error), HS_HEAP_IS_COLLECTING, &error);
        hs_caches(vm)->heap_state = is_set || error ? HS_COLLECTING : HS_NOT_COLLECTING;
    }
    return hs_caches(vm)->heap_state == HS_COLLECTING;
}

bool hs_references_move(struct js_runtime *runtime)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    return vm->flags.zgc || vm->flags.shenandoah || vm->heap_problem || hs_is_collecting(vm);
}

static bool may_read_heap(struct hs_vm *vm, js_error **error)
{
    if (vm->heap_problem)
        js_fail(error, vm->heap_problem->code, "%s", vm->heap_problem->message);
    else if (hs_is_collecting(vm) && !vm->reads_despite_collection)
        js_fail(error, JITSCOPE_ERROR_UNREADABLE, "the collector is moving objects");
    return !*error;
}

/* Shenandoah leaves the new address in the header of the old copy. */
static uint64_t follow_forwarding(const struct hs_vm *vm, uint64_t object, js_error **error)
{
    if (!vm->flags.shenandoah)
        return object;
    uint64_t mark = js_read_word(vm->target, object, error);
    uint64_t tag = mark & hs_constant(vm, HS_MARK_LOCK_MASK, error);
    return (int64_t)tag == hs_constant(vm, HS_MARK_FORWARDED, error) && mark != tag ? mark - tag
                                                                                    : object;
}

uint64_t hs_locate(struct js_runtime *runtime, uint64_t bits, enum js_encoding encoding,
                   const struct js_frame *frame, js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    if (!bits || !may_read_heap(vm, error))
        return 0;
    if (vm->zgc)
        return encoding == JS_FIELD_REFERENCE ? hs_zgc_locate_field(vm, bits, error)
                                              : hs_zgc_locate_root(vm, bits, frame, error);
    if (encoding == JS_FIELD_REFERENCE)
        bits = runtime->reference_base + (bits << runtime->reference_shift);
    return follow_forwarding(vm, bits, error);
}

/* References in the VM's own structures are never compressed, but ZGC colours them like fields. */
static uint64_t locate_vm_root(struct hs_vm *vm, uint64_t bits, js_error **error)
{
    return hs_locate(&vm->runtime, bits, vm->zgc ? JS_FIELD_REFERENCE : JS_PLAIN, nullptr, error);
}

uint64_t hs_get_object(struct hs_vm *vm, uint64_t holder, enum hs_field_id id, js_error **error)
{
    uint64_t bits = hs_get(vm, holder, id, error);
    if (bits && vm->layout.rules.objects_are_in_handles)
        bits = js_read_word(vm->target, bits, error);
    return locate_vm_root(vm, bits, error);
}

static uint64_t klass_of(const struct hs_vm *vm, uint64_t object, js_error **error)
{
    if (!vm->flags.compressed_classes)
        return js_read_word(vm->target, object + hs_offset(vm, HS_OOP_KLASS, error), error);
    uint64_t narrow;
    if (vm->flags.compact_headers)
        narrow =
            js_read_word(vm->target, object, error) >> hs_constant(vm, HS_MARK_KLASS_SHIFT, error);
    else
        narrow =
            (uint32_t)js_read_i32(vm->target, object + hs_offset(vm, HS_OOP_KLASS, error), error);
    return vm->klass_base + (narrow << vm->klass_shift);
}

const struct js_class *hs_class_of(struct js_runtime *runtime, uint64_t object, js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    if (!may_read_heap(vm, error))
        return nullptr;
    if (object % OBJECT_ALIGNMENT)
        js_corrupt(error, "it is not aligned");
    const struct hs_class *class = hs_class(vm, klass_of(vm, object, error), error);
    js_error_prefix(error, "no valid object at 0x%" PRIx64, object);
    return (const struct js_class *)class;
}

size_t hs_array_length(struct js_runtime *runtime, uint64_t array, js_error **error)
{
    const struct hs_vm *vm = hs_vm_of(runtime);
    uint64_t offset = length_offset(vm, error);
    /* The length's offset is not exported, but the elements follow it and their offset is known. */
    if (vm->layout.rules.is_untested &&
        js_array_base(runtime, 1, error) != offset + sizeof(int32_t))
        hs_fail_untested(vm, "arrays", error);
    int32_t length = js_read_i32(vm->target, array + offset, error);
    if (length < 0)
        js_corrupt(error, "the array at 0x%" PRIx64 " has a negative length", array);
    return *error ? 0 : length;
}

const struct js_class *hs_mirrored_class(struct js_runtime *runtime, uint64_t mirror,
                                         js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    uint64_t klass =
        js_read_word(vm->target, mirror + hs_get_static(vm, HS_MIRROR_KLASS_OFFSET, error), error);
    return klass ? hs_holder_class(runtime, klass, error) : nullptr;
}

uint64_t hs_statics_of(struct js_runtime *runtime, const struct js_class *class, js_error **error)
{
    uint64_t bits = js_read_word(runtime->target, class->statics_slot, error);
    return locate_vm_root(hs_vm_of(runtime), bits, error);
}

uint64_t hs_mirror_of(struct hs_vm *vm, uint64_t klass, js_error **error)
{
    uint64_t bits = js_read_word(vm->target, hs_mirror_slot(vm, klass, error), error);
    return locate_vm_root(vm, bits, error);
}

/*
 * The low bits of a JNI handle tag it as weak or, since JDK 21, as global. A local handle has no
 * tag, and holds a plain reference as a stack slot does.
 */
uint64_t hs_resolve_handle(struct js_runtime *runtime, uint64_t handle, js_error **error)
{
    enum { TAG_MASK = 3 };
    uint64_t bits = handle ? js_read_word(runtime->target, handle & ~(uint64_t)TAG_MASK, error) : 0;
    return handle & TAG_MASK ? locate_vm_root(hs_vm_of(runtime), bits, error)
                             : hs_locate(runtime, bits, JS_PLAIN, nullptr, error);
}
