#include "hotspot/continuation.h"

#include "hotspot/class.h"
#include "hotspot/code_cache.h"
#include "hotspot/complete_frame.h"
#include "hotspot/frame.h"
#include "hotspot/interpreter.h"
#include "java/object.h"

/*
 * A ContinuationEntry lies in the frame of Continuation.enterSpecial. Its _cont field is not
 * exported, but follows _parent.
 */
constexpr int CONTINUATION_AFTER_PARENT = JS_WORD;
constexpr char ENTER_SPECIAL[] = "jdk.internal.vm.Continuation.enterSpecial";
constexpr int MAX_CHAIN = 100000;
/*
 * The FLAG_* bits of stackChunkOopDesc. Once a collector has visited a chunk, the references in the
 * chunk are coloured (ZGC) or compressed.
 */
enum { CHUNK_IS_IN_GC_MODE = 0x8, CHUNK_HAS_BITMAP = 0x10, CHUNK_FLAGS = 0x7F };

/* A walk's runtime_state once it has reached a continuation's frozen frames. */
struct frozen_frames {
    bool is_active; /* the walk is in CHUNK */
    struct js_object chunk;
    uint64_t bottom; /* the address where CHUNK's frames end */
    bool has_field_references;
    uint64_t entry; /* the ContinuationEntry on the carrier's stack; 0 if unmounted */
    int chunks_seen;
};

bool hs_is_return_barrier(struct hs_vm *vm, const struct hs_code *code, uint64_t pc)
{
    int64_t entry_offset;
    return code->kind == HS_STUB_ROUTINES && pc != vm->call_stub_return &&
           hs_has(vm, HS_THREAD_MOUNTED) &&
           JS_DECODE(vm->target, loads_stack_pointer, pc, vm->cpu->thread_register, &entry_offset);
}

static int64_t chunk_field(const struct js_object *chunk, const char *name, js_error **error)
{
    const struct js_field *field = hs_class_field((const struct hs_class *)chunk->class, name);
    struct jitscope_value value = {.kind = JITSCOPE_UNAVAILABLE};
    if (field)
        value = js_load(chunk->runtime, chunk->address + field->offset, field->descriptor);
    if (value.kind == JITSCOPE_UNAVAILABLE)
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "cannot read StackChunk.%s", name);
    return *error ? 0 : value.as.integer;
}

/* In a chunk, an interpreted frame's fp is saved as a distance in words from the slot itself. */
static bool relocate_frame_pointer(struct hs_vm *vm, struct js_registers *registers,
                                   js_error **error)
{
    const struct hs_code *code = hs_code_at(vm, registers->value[JS_PC], error);
    if (code && code->kind == HS_INTERPRETER_CODE)
        registers->value[JS_FP] = registers->saved_at[JS_FP] + registers->value[JS_FP] * JS_WORD;
    return code;
}

/* Returns nullptr if no continuation has run yet. */
static const struct hs_code *find_enter_special(struct hs_vm *vm, js_error **error)
{
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    size_t skipped = 0;
    if (!hs_caches(vm)->continuation_entry)
        hs_list_code(&vm->runtime, codes, &skipped, error);
    for (guint i = 0; i < codes->len; i++) {
        const struct hs_code *code = codes->pdata[i];
        if (strcmp(code->model.name, ENTER_SPECIAL) == 0)
            hs_caches(vm)->continuation_entry = code;
    }
    return hs_caches(vm)->continuation_entry;
}

static bool leave_frozen_frames(struct hs_vm *vm, struct js_walk *walk, js_error **error)
{
    struct frozen_frames *frozen = walk->runtime_state;
    frozen->is_active = false;
    walk->is_over = !frozen->entry;
    const struct hs_code *code = frozen->entry ? find_enter_special(vm, error) : nullptr;
    if (frozen->entry && !code)
        js_corrupt(error, "there is no code for Continuation.enterSpecial");
    if (code) {
        walk->registers.known = 0;
        js_registers_set(&walk->registers, JS_PC, code->verified_entry + 1);
        js_registers_set(&walk->registers, JS_SP, frozen->entry);
        walk->arrival = JS_ANCHORED;
    }
    return !*error;
}

static bool are_known_flags(int64_t flags)
{
    return !(flags & ~CHUNK_FLAGS) && (flags & CHUNK_IS_IN_GC_MODE || !(flags & CHUNK_HAS_BITMAP));
}

/* Moves WALK to the top frame of CHUNK, or of the first of its parents that is not empty. */
static bool enter_chunk(struct hs_vm *vm, struct js_walk *walk, struct jitscope_value chunk,
                        js_error **error)
{
    struct frozen_frames *frozen = walk->runtime_state;
    for (; chunk.kind != JITSCOPE_REFERENCE || chunk.as.address;
         chunk = js_object_field(&frozen->chunk, "parent")) {
        if (++frozen->chunks_seen > MAX_CHAIN)
            js_corrupt(error, "its stack chunks do not end");
        if (*error || !js_object_open(&vm->runtime, chunk, &frozen->chunk, error))
            break;
        const struct hs_class *class = (const struct hs_class *)frozen->chunk.class;
        uint64_t start = frozen->chunk.address + class->model.instance_size;
        uint64_t sp = start + chunk_field(&frozen->chunk, "sp", error) * JS_WORD;
        /*
         * Before JDK-8329088, which reached JDK 21 in an update, a chunk had the size of its bottom
         * frame's arguments instead of a bottom field.
         */
        int64_t bottom = hs_class_field(class, "bottom")
                             ? chunk_field(&frozen->chunk, "bottom", error)
                             : chunk_field(&frozen->chunk, "size", error) -
                                   chunk_field(&frozen->chunk, "argsize", error);
        frozen->bottom = start + bottom * JS_WORD;
        int64_t flags = chunk_field(&frozen->chunk, "flags", error);
        frozen->has_field_references = flags & (vm->zgc ? CHUNK_IS_IN_GC_MODE : CHUNK_HAS_BITMAP);
        if (vm->layout.rules.is_untested && !are_known_flags(flags))
            hs_fail_untested(vm, "a stack chunk's flags", error);
        if (sp >= frozen->bottom)
            continue;
        struct js_registers *registers = &walk->registers;
        registers->known = 0;
        js_registers_set(registers, JS_SP, sp);
        js_registers_set(registers, JS_PC,
                         js_read_word(vm->target, hs_return_address_slot(vm, sp), error));
        uint64_t saved_fp = hs_slot_address(vm, hs_fp_of_frame(vm, sp), HS_SLOT_SAVED_FP);
        js_registers_restore(registers, JS_FP, js_read_word(vm->target, saved_fp, error), saved_fp);
        walk->arrival = JS_ANCHORED;
        frozen->is_active = true;
        return relocate_frame_pointer(vm, registers, error);
    }
    js_error_prefix(error, "the virtual thread's saved frames are unavailable");
    return !*error && leave_frozen_frames(vm, walk, error);
}

static bool enter_continuation(struct hs_vm *vm, struct js_walk *walk,
                               struct jitscope_value continuation, uint64_t entry, js_error **error)
{
    struct frozen_frames *frozen = hs_new(vm, struct frozen_frames, 1);
    frozen->entry = entry;
    walk->runtime_state = frozen;
    walk->has_reached_heap = true;
    return enter_chunk(vm, walk, js_field_of(&vm->runtime, continuation, "tail"), error);
}

static struct jitscope_value continuation_of(struct hs_vm *vm, const struct jitscope_thread *thread,
                                             uint64_t entry, js_error **error)
{
    struct js_frame holder = {.sp = entry, .thread = thread};
    int64_t offset = (int64_t)hs_offset(vm, HS_ENTRY_PARENT, error) + CONTINUATION_AFTER_PARENT;
    struct js_location slot = {.kind = JS_IN_MEMORY, .reg = JS_SP, .offset = offset};
    return js_location_read(&vm->runtime, &holder, &slot, "L");
}

/*
 * Finds the ContinuationEntry in a sample's copy of the stack, since the live thread may have
 * another entry by now. The entry lies past the arguments of the sample's bottom frame.
 */
static uint64_t find_sampled_entry(struct hs_vm *vm, const struct js_walk *walk,
                                   struct jitscope_value *continuation)
{
    constexpr int MAX_ARGUMENT_WORDS = 256;
    g_autoptr(js_error) ignored = nullptr;
    const struct hs_code *code = find_enter_special(vm, &ignored);
    for (int i = -2; code && i < MAX_ARGUMENT_WORDS; i++) {
        g_autoptr(js_error) error = nullptr;
        struct js_object object;
        uint64_t entry = walk->registers.value[JS_SP] + (int64_t)i * JS_WORD;
        uint64_t caller =
            js_read_word(walk->thread->sample,
                         hs_return_address_slot(vm, entry + code->model.frame_size), &error);
        if (error || !hs_is_return_address(vm, caller))
            continue;
        *continuation = continuation_of(vm, walk->thread, entry, &error);
        if (js_object_open(&vm->runtime, *continuation, &object, &error) &&
            js_class_extends(object.class, "jdk.internal.vm.Continuation"))
            return entry;
    }
    return 0;
}

static const struct js_method *method_of(const struct js_frame *frame)
{
    return frame->site ? frame->site->scopes[frame->site->scope_count - 1].method : nullptr;
}

/*
 * Whether FRAME is the last frame that was thawed from the chunk whose top frame is at SP. Thawing
 * does not erase a frame, so its bytes are still in the chunk, just below SP.
 */
static bool was_thawed_last(struct hs_vm *vm, const struct js_frame *frame, uint64_t sp)
{
    constexpr uint64_t MAX_LOCALS = 256;
    g_autoptr(js_error) error = nullptr;
    if (frame->kind != JITSCOPE_FRAME_INTERPRETED) {
        /* If the caller is interpreted, arguments and padding lie between the two frames. */
        for (uint64_t i = 0; i < MAX_LOCALS && !error; i++) {
            uint64_t slot = hs_return_address_slot(vm, sp - i * JS_WORD - frame->code->frame_size);
            uint64_t pc = js_read_word(vm->target, slot, &error);
            if (hs_owns(&vm->runtime, pc))
                return pc > frame->code->start && pc <= frame->code->end;
        }
        return false;
    }
    /* The caller's pc is both at the chunk's top and in the thawed frame, so it locates the fp. */
    uint64_t caller = js_read_word(vm->target, hs_return_address_slot(vm, sp), &error);
    for (uint64_t i = 0; i < MAX_LOCALS && !error; i++) {
        uint64_t fp = hs_fp_of_frame(vm, sp - i * JS_WORD);
        if (js_read_word(vm->target, hs_slot_address(vm, fp, HS_SLOT_RETURN_ADDRESS), &error) ==
                caller &&
            js_read_word(vm->target, hs_slot_address(vm, fp, HS_SLOT_METHOD), &error) ==
                ((const struct hs_method *)method_of(frame))->address)
            return true;
    }
    return false;
}

/*
 * Joins a sample's frames to the frozen frames, though the thread has run since the sample was
 * taken. If the thread has thawed nothing more, the chunk's top frame is the caller of the sample's
 * bottom frame. If the thread has yielded, that bottom frame is now in the chunk too, and the walk
 * skips past it. But then it may as well be the frame of a later call.
 */
static bool join_sample(struct hs_vm *vm, struct js_walk *walk, js_error **error)
{
    struct jitscope_value continuation;
    const struct js_frame *bottom = &walk->frames[walk->frame_count - 1];
    if (!bottom->site || bottom->is_in_heap)
        return false;
    uint64_t entry = find_sampled_entry(vm, walk, &continuation);
    if (!entry || !enter_continuation(vm, walk, continuation, entry, error))
        return false;
    const struct frozen_frames *frozen = walk->runtime_state;
    if (frozen->is_active && was_thawed_last(vm, bottom, walk->registers.value[JS_SP]))
        return true;
    walk->has_yielded = true;
    size_t calls = 0; /* of the bottom frame's method, which may be recursive */
    for (size_t i = 0; i < walk->frame_count; i++)
        calls += method_of(&walk->frames[i]) == method_of(bottom);
    for (int i = 0; frozen->is_active && i < MAX_CHAIN; i++) {
        struct js_frame frame = {.thread = walk->thread};
        if (!hs_step(&vm->runtime, walk, &frame, error))
            return false;
        calls -= method_of(&frame) == method_of(bottom);
        if (!calls)
            return frozen->is_active;
    }
    return false;
}

bool hs_enter_frozen_frames(struct hs_vm *vm, struct js_walk *walk, js_error **error)
{
    if (walk->thread->sample) {
        g_autoptr(js_error) ignored = nullptr;
        bool may_join = !walk->thread->is_stale && walk->frame_count;
        walk->return_barrier = walk->registers.value[JS_PC];
        return (may_join && join_sample(vm, walk, &ignored)) ||
               js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "the frames in the heap have changed");
    }
    int64_t entry_offset = 0;
    JS_DECODE(vm->target, loads_stack_pointer, walk->registers.value[JS_PC],
              vm->cpu->thread_register, &entry_offset);
    uint64_t sp = walk->registers.value[JS_SP];
    uint64_t entry = js_read_word(vm->target, walk->thread->handle + entry_offset, error);
    for (int nested = 0; entry && entry < hs_fp_of_frame(vm, sp) && nested < MAX_CHAIN; nested++)
        entry = hs_get(vm, entry, HS_ENTRY_PARENT, error);
    if (entry < hs_fp_of_frame(vm, sp))
        return js_corrupt(error, "the virtual thread has no entry on its carrier's stack");

    return enter_continuation(vm, walk, continuation_of(vm, walk->thread, entry, error), entry,
                              error);
}

/*
 * Before JDK 26, JavaThread::_cont_entry is not exported. The compiled entry of enterSpecial stores
 * its sp in that field, so the store reveals the offset.
 */
static uint64_t newest_entry(struct hs_vm *vm, const struct jitscope_thread *thread,
                             js_error **error)
{
    if (hs_has(vm, HS_THREAD_ENTRY))
        return hs_get(vm, thread->handle, HS_THREAD_ENTRY, error);
    const struct hs_code *code = vm->entry_offset ? nullptr : find_enter_special(vm, error);
    if (code && !JS_DECODE(vm->target, stores_stack_pointer, code->verified_entry, code->model.end,
                           vm->cpu->thread_register, &vm->entry_offset))
        js_corrupt(error, "Continuation.enterSpecial is not as expected");
    return vm->entry_offset ? js_read_word(vm->target, thread->handle + vm->entry_offset, error)
                            : 0;
}

uint64_t hs_outermost_continuation(struct hs_vm *vm, const struct jitscope_thread *thread,
                                   js_error **error)
{
    uint64_t entry = newest_entry(vm, thread, error);
    for (uint64_t parent; entry && (parent = hs_get(vm, entry, HS_ENTRY_PARENT, error)) > entry;)
        entry = parent;
    return entry ? js_address_of(continuation_of(vm, thread, entry, error)) : 0;
}

/* During a freeze or thaw, a frame may be on the stack, in the chunk, in both, or half copied. */
void hs_check_freeze_or_thaw(struct js_walk *walk, const struct js_frame *frame)
{
    const char *name = frame->site->scopes->method->full_name;
    if (frame->site->scopes->method->access & JS_ACCESS_NATIVE && !frame->is_in_heap &&
        (strcmp(name, ENTER_SPECIAL) == 0 ||
         strcmp(name, "jdk.internal.vm.Continuation.doYield") == 0))
        walk->gap = "a virtual thread's frames are being moved between the stack and the heap";
}

bool hs_begin_virtual(struct js_runtime *runtime, struct js_walk *walk, js_error **error)
{
    struct jitscope_value continuation =
        js_field_of(runtime, js_reference(walk->thread->object), "cont");
    return enter_continuation(hs_vm_of(runtime), walk, continuation, 0, error);
}

void hs_mark_frozen_frame(const struct js_walk *walk, struct js_frame *frame)
{
    const struct frozen_frames *frozen = walk->runtime_state;
    frame->is_in_heap = frozen && frozen->is_active;
    frame->has_field_references = frame->is_in_heap && frozen->has_field_references;
}

bool hs_next_frozen_frame(struct hs_vm *vm, struct js_walk *walk, const struct js_frame *frame,
                          js_error **error)
{
    const struct frozen_frames *frozen = walk->runtime_state;
    struct js_registers *registers = &walk->registers;
    uint64_t end = hs_slot_address(vm, frame->base, HS_SLOT_FRAME_END);
    if (frame->kind == JITSCOPE_FRAME_INTERPRETED) {
        uint64_t fp = hs_fp_of_frame(vm, frame->base);
        end = hs_slot_pointer(vm, vm->target, fp, HS_SLOT_LOCALS, error) + JS_WORD;
        registers->value[JS_SP] = hs_slot_pointer(vm, vm->target, fp, HS_SLOT_SENDER_SP, error);
    }
    if (end >= frozen->bottom) {
        js_error_clear(error); /* HotSpot does not maintain the bottom frame's sender sp */
        return enter_chunk(vm, walk, js_object_field(&frozen->chunk, "parent"), error);
    }
    if (registers->value[JS_SP] <= frame->sp)
        js_corrupt(error, "the virtual thread's saved frames are damaged");
    return relocate_frame_pointer(vm, registers, error);
}
