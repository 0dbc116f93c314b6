#include "hotspot/continuation.h"

#include "hotspot/class.h"
#include "hotspot/code_cache.h"
#include "hotspot/complete_frame.h"
#include "hotspot/frame.h"
#include "hotspot/interpreter.h"
#include "java/object.h"

/* A ContinuationEntry lies in the frame of Continuation.enterSpecial. Its _cont is not exported. */
constexpr int CONTINUATION_AFTER_PARENT = JS_WORD;
constexpr char ENTER_SPECIAL[] = "jdk.internal.vm.Continuation.enterSpecial";
constexpr int MAX_CHAIN = 100000;
constexpr int LINK_SIZE = 2 * JS_WORD;
/* A collector that has seen a chunk has coloured its references (ZGC), or compressed them. */
enum { CHUNK_IS_IN_GC_MODE = 0x8, CHUNK_HAS_BITMAP = 0x10, CHUNK_FLAGS = 0x7F };

struct frozen_frames {
    bool is_active;
    struct js_object chunk;
    uint64_t bottom;
    bool has_field_references;
    uint64_t entry; /* where the carrier's stack goes on; 0 if the thread is not mounted */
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

/* In a chunk, an interpreter frame's pointer is saved as a distance in words. */
static bool relocate_frame_pointer(struct hs_vm *vm, struct js_registers *registers,
                                   js_error **error)
{
    const struct hs_code *code = hs_code_at(vm, registers->value[JS_PC], error);
    if (code && code->kind == HS_INTERPRETER_CODE)
        registers->value[JS_FP] = registers->saved_at[JS_FP] + registers->value[JS_FP] * JS_WORD;
    return code;
}

/* nullptr if no continuation has run yet. */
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
    struct frozen_frames *saved = walk->runtime_state;
    saved->is_active = false;
    walk->is_over = !saved->entry;
    const struct hs_code *code = saved->entry ? find_enter_special(vm, error) : nullptr;
    if (saved->entry && !code)
        js_corrupt(error, "there is no code for Continuation.enterSpecial");
    if (code) {
        walk->registers.known = 0;
        js_registers_set(&walk->registers, JS_PC, code->verified_entry + 1);
        js_registers_set(&walk->registers, JS_SP, saved->entry);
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
    struct frozen_frames *saved = walk->runtime_state;
    for (; chunk.kind != JITSCOPE_REFERENCE || chunk.as.address;
         chunk = js_object_field(&saved->chunk, "parent")) {
        if (++saved->chunks_seen > MAX_CHAIN)
            js_corrupt(error, "its stack chunks do not end");
        if (*error || !js_object_open(&vm->runtime, chunk, &saved->chunk, error))
            break;
        const struct hs_class *class = (const struct hs_class *)saved->chunk.class;
        uint64_t start = saved->chunk.address + class->model.instance_size;
        uint64_t sp = start + chunk_field(&saved->chunk, "sp", error) * JS_WORD;
        /* Early builds of 21 give the size of the arguments below the frames instead. */
        int64_t bottom = hs_class_field(class, "bottom")
                             ? chunk_field(&saved->chunk, "bottom", error)
                             : chunk_field(&saved->chunk, "size", error) -
                                   chunk_field(&saved->chunk, "argsize", error);
        saved->bottom = start + bottom * JS_WORD;
        int64_t flags = chunk_field(&saved->chunk, "flags", error);
        saved->has_field_references = flags & (vm->zgc ? CHUNK_IS_IN_GC_MODE : CHUNK_HAS_BITMAP);
        if (vm->layout.rules.is_untested && !are_known_flags(flags))
            hs_fail_untested(vm, "a stack chunk's flags", error);
        if (sp >= saved->bottom)
            continue;
        struct js_registers *registers = &walk->registers;
        registers->known = 0;
        js_registers_set(registers, JS_SP, sp);
        js_registers_set(registers, JS_PC, js_read_word(vm->target, sp - JS_WORD, error));
        js_registers_restore(registers, JS_FP, js_read_word(vm->target, sp - LINK_SIZE, error),
                             sp - LINK_SIZE);
        walk->arrival = JS_ANCHORED;
        saved->is_active = true;
        return relocate_frame_pointer(vm, registers, error);
    }
    js_error_prefix(error, "the virtual thread's saved frames are unavailable");
    return !*error && leave_frozen_frames(vm, walk, error);
}

static bool enter_continuation(struct hs_vm *vm, struct js_walk *walk,
                               struct jitscope_value continuation, uint64_t entry, js_error **error)
{
    struct frozen_frames *saved = hs_new(vm, struct frozen_frames, 1);
    saved->entry = entry;
    walk->runtime_state = saved;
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

/* By now the thread may have another entry. The sample's lies past the bottom frame's arguments. */
static uint64_t find_sampled_entry(struct hs_vm *vm, const struct js_walk *walk,
                                   struct jitscope_value *continuation)
{
    constexpr int MOST_ARGUMENTS = 256;
    g_autoptr(js_error) missing = nullptr;
    const struct hs_code *code = find_enter_special(vm, &missing);
    for (int i = -2; code && i < MOST_ARGUMENTS; i++) {
        g_autoptr(js_error) error = nullptr;
        struct js_object object;
        uint64_t entry = walk->registers.value[JS_SP] + (int64_t)i * JS_WORD;
        uint64_t caller =
            js_read_word(walk->thread->sample, entry + code->model.frame_size - JS_WORD, &error);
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

/* A frame that has been thawed is still there to be seen, just under the chunk's top one at SP. */
static bool was_thawed_last(struct hs_vm *vm, const struct js_frame *frame, uint64_t sp)
{
    constexpr uint64_t MOST_LOCALS = 256;
    g_autoptr(js_error) error = nullptr;
    if (frame->kind != JITSCOPE_FRAME_INTERPRETED) {
        /* After an interpreted caller, its arguments and some padding lie between. */
        for (uint64_t i = 0; i < MOST_LOCALS && !error; i++) {
            uint64_t slot = sp - i * JS_WORD - frame->code->frame_size - JS_WORD;
            uint64_t pc = js_read_word(vm->target, slot, &error);
            if (hs_owns(&vm->runtime, pc))
                return pc > frame->code->start && pc <= frame->code->end;
        }
        return false;
    }
    /* Its caller's pc is saved both at the chunk's top and in its own frame, over the method. */
    uint64_t caller = js_read_word(vm->target, sp - JS_WORD, &error);
    for (uint64_t i = 0; i < MOST_LOCALS && !error; i++) {
        uint64_t fp = sp - i * JS_WORD - LINK_SIZE;
        if (js_read_word(vm->target, fp + JS_WORD, &error) == caller &&
            js_read_word(vm->target, hs_slot_address(vm, fp, HS_SLOT_METHOD), &error) ==
                ((const struct hs_method *)method_of(frame))->address)
            return true;
    }
    return false;
}

/*
 * The thread has run on since its sample. If it has thawed nothing more, the chunk's top frame is
 * the caller of the sample's bottom one. If it has yielded, that frame is now in the chunk itself.
 */
static bool join_sample(struct hs_vm *vm, struct js_walk *walk, js_error **error)
{
    struct jitscope_value continuation;
    const struct js_frame *bottom = &walk->taken[walk->taken_count - 1];
    if (!bottom->site || bottom->is_in_heap)
        return false;
    uint64_t entry = find_sampled_entry(vm, walk, &continuation);
    if (!entry || !enter_continuation(vm, walk, continuation, entry, error))
        return false;
    const struct frozen_frames *saved = walk->runtime_state;
    if (saved->is_active && was_thawed_last(vm, bottom, walk->registers.value[JS_SP]))
        return true;
    size_t calls = 0; /* of that method, which may be recursive */
    for (size_t i = 0; i < walk->taken_count; i++)
        calls += method_of(&walk->taken[i]) == method_of(bottom);
    for (int i = 0; saved->is_active && i < MAX_CHAIN; i++) {
        struct js_frame frame = {.thread = walk->thread};
        if (!hs_step(&vm->runtime, walk, &frame, error))
            return false;
        calls -= method_of(&frame) == method_of(bottom);
        if (!calls)
            return true;
    }
    return false;
}

bool hs_enter_frozen_frames(struct hs_vm *vm, struct js_walk *walk, js_error **error)
{
    if (walk->thread->sample) {
        g_autoptr(js_error) ignored = nullptr;
        bool may_join = !walk->thread->is_stale && walk->taken_count;
        walk->return_barrier = walk->registers.value[JS_PC];
        return (may_join && join_sample(vm, walk, &ignored)) ||
               js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "the frames in the heap have changed");
    }
    int64_t entry_offset = 0;
    JS_DECODE(vm->target, loads_stack_pointer, walk->registers.value[JS_PC],
              vm->cpu->thread_register, &entry_offset);
    uint64_t sp = walk->registers.value[JS_SP];
    uint64_t entry = js_read_word(vm->target, walk->thread->handle + entry_offset, error);
    for (int nested = 0; entry && entry + LINK_SIZE < sp && nested < MAX_CHAIN; nested++)
        entry = hs_get(vm, entry, HS_ENTRY_PARENT, error);
    if (entry + LINK_SIZE < sp)
        return js_corrupt(error, "the virtual thread has no entry on its carrier's stack");

    return enter_continuation(vm, walk, continuation_of(vm, walk->thread, entry, error), entry,
                              error);
}

/* Before 26 the field is not exported, but enterSpecial's compiled entry stores its sp there. */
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

/* While a continuation is frozen or thawed, its frames are in neither place whole, or in both. */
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
    const struct frozen_frames *saved = walk->runtime_state;
    frame->is_in_heap = saved && saved->is_active;
    frame->has_field_references = frame->is_in_heap && saved->has_field_references;
}

bool hs_next_frozen_frame(struct hs_vm *vm, struct js_walk *walk, const struct js_frame *frame,
                          js_error **error)
{
    const struct frozen_frames *saved = walk->runtime_state;
    struct js_registers *registers = &walk->registers;
    uint64_t end = frame->base + LINK_SIZE;
    if (frame->kind == JITSCOPE_FRAME_INTERPRETED) {
        uint64_t fp = frame->base - LINK_SIZE;
        end = hs_slot_pointer(vm, vm->target, fp, HS_SLOT_LOCALS, error) + JS_WORD;
        registers->value[JS_SP] = hs_slot_pointer(vm, vm->target, fp, HS_SLOT_SENDER_SP, error);
    }
    if (end >= saved->bottom) {
        js_error_clear(error); /* the last frame's link to its caller is not kept up */
        return enter_chunk(vm, walk, js_object_field(&saved->chunk, "parent"), error);
    }
    if (registers->value[JS_SP] <= frame->sp)
        js_corrupt(error, "the virtual thread's saved frames are damaged");
    return relocate_frame_pointer(vm, registers, error);
}
