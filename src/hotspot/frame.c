#include "hotspot/frame.h"

#include "hotspot/between_safepoints.h"
#include "hotspot/code_cache.h"
#include "hotspot/complete_frame.h"
#include "hotspot/continuation.h"
#include "hotspot/graal/truffle.h"
#include "hotspot/interpreter.h"
#include "hotspot/sender.h"

struct step {
    struct hs_vm *vm;
    struct js_walk *walk;
    struct js_frame *frame;
    uint64_t pc, sp;
    const struct hs_pc_info *pc_info;
    struct js_target *stack_target;
    struct js_lookahead stack; /* the stack as it is now, with no predicted stores */
    struct hs_sender sender;
    js_error **error;
};

bool hs_read_anchor(const struct hs_vm *vm, struct js_target *target, uint64_t address,
                    struct js_anchor *anchor, js_error **error)
{
    anchor->sp = js_read_word(target, address + hs_offset(vm, HS_ANCHOR_SP, error), error);
    anchor->pc = js_read_word(target, address + hs_offset(vm, HS_ANCHOR_PC, error), error);
    anchor->fp = js_read_word(target, address + hs_offset(vm, HS_ANCHOR_FP, error), error);
    if (anchor->sp && !anchor->pc)
        anchor->pc = js_read_word(target, hs_return_address_slot(vm, anchor->sp), error);
    if (*error)
        *anchor = (struct js_anchor){};
    return !*error;
}

/* After this call the walk reports the frame, even if its caller cannot be found. */
static void accept_frame(struct step *step)
{
    const struct hs_site *site = (const struct hs_site *)step->frame->site;
    step->frame->code = &step->pc_info->code->model;
    step->frame->depends_on_heap = step->frame->is_in_heap || (site && site->has_guests);
    js_frame_save_registers(step->frame, &step->walk->registers, &step->vm->runtime.epoch->arena);
}

static bool fail_no_sender(const struct step *step)
{
    return js_corrupt(step->error, "cannot find the caller of %s at 0x%" PRIx64,
                      step->pc_info->code->model.name, step->pc);
}

/* Repeats the read of the two words at FP, so that the error names the unreadable address. */
static bool fail_unreadable(const struct step *step, uint64_t fp)
{
    uint64_t words[2];
    js_read(step->stack_target, fp, words, sizeof words, step->error);
    return fail_no_sender(step);
}

static bool step_fixed_frame(struct step *step, uint64_t sp)
{
    step->frame->base = sp + hs_frame_size(step->vm, &step->stack, step->pc_info->code, sp);
    accept_frame(step);
    return hs_sender_for_compiled_frame(step->vm, &step->stack, step->pc_info, sp,
                                        &step->sender.caller) ||
           fail_unreadable(step, hs_fp_of_frame(step->vm, step->frame->base));
}

static void find_sender(struct step *step)
{
    step->vm->cpu->find_sender(step->vm, step->pc_info->code, step->walk, &step->sender);
}

static bool step_to_found_sender(struct step *step)
{
    struct js_registers *caller = &step->sender.caller;
    bool has_caller = step->sender.outcome == HS_HAS_SENDER;
    /*
     * An adapter that is about to grow the stack can yield a caller's sp below its own. That caller
     * is found by its fp alone, so raise the sp to keep the frames in order.
     */
    if (has_caller && caller->value[JS_SP] < step->sp)
        caller->value[JS_SP] = step->sp;
    step->frame->base = has_caller ? caller->value[JS_SP] : step->sp + JS_WORD;
    accept_frame(step);
    return has_caller || fail_no_sender(step);
}

static bool step_interpreter(struct step *step)
{
    struct js_walk *walk = step->walk;
    bool is_complete = walk->arrival == JS_ANCHORED ||
                       (walk->arrival != JS_INTERRUPTED && step->pc_info->is_interpreter_return);
    step->sender.live_bcp = 0;
    if (!is_complete && walk->arrival == JS_CALLED)
        return js_corrupt(step->error, "0x%" PRIx64 " is not a return address", step->pc);
    if (!is_complete) {
        find_sender(step);
        if (step->sender.outcome != HS_IS_COMPLETE)
            return step_to_found_sender(step);
    }
    if (!hs_read_interpreter_frame(step->vm, &walk->registers, step->sender.live_bcp, step->frame,
                                   step->error))
        return false;
    accept_frame(step);
    uint64_t fp = walk->registers.value[JS_FP];
    return hs_sender_for_interpreter_frame(step->vm, &step->stack, fp, &step->sender.caller) ||
           fail_unreadable(step, fp);
}

/*
 * Deoptimization leaves a frame intact, but redirects the return into it to the deopt handler and
 * saves the original pc in the frame.
 */
static bool step_deoptimized(struct step *step, uint64_t sp)
{
    const struct hs_code *code = step->pc_info->code;
    uint64_t slot = sp + code->original_pc_offset;
    uint64_t pc = js_read_word(step->stack_target, slot, step->error);
    const struct hs_pc_info *original =
        *step->error ? nullptr : hs_pc_info_at(step->vm, pc, step->error);
    if (!original || original->code != code || !original->site)
        return js_corrupt(step->error, "the deoptimized frame of %s has lost its pc",
                          code->model.name);
    step->frame->site = original->site;
    step->frame->is_pc_ambiguous = true;
    if (sp != step->sp)
        step->frame->site = hs_method_site(step->vm, code);
    return step_fixed_frame(step, sp);
}

static bool step_between_safepoints(struct step *step)
{
    const struct hs_code *code = step->pc_info->code;
    struct js_frame *frame = step->frame;
    find_sender(step);
    if (step->sender.outcome == HS_IS_DEOPTIMIZED)
        return step_deoptimized(step, step->sender.sp);
    if (step->sender.outcome == HS_NO_SENDER) {
        /*
         * The look-ahead fails if every path ends in a switch, a trap or an endless loop. Those
         * occur only in the method's body, where the frame is complete.
         */
        step->sender.sp = step->sp;
        if (step->pc > code->verified_entry &&
            hs_sender_for_compiled_frame(step->vm, &step->stack, step->pc_info, step->sp,
                                         &step->sender.caller) &&
            hs_is_return_address(step->vm, step->sender.caller.value[JS_PC]))
            step->sender.outcome = HS_IS_COMPLETE;
    }
    bool is_complete = step->sender.outcome == HS_IS_COMPLETE;
    bool is_in_body = is_complete || (step->sender.outcome == HS_HAS_SENDER &&
                                      step->sender.caller.value[JS_SP] - step->sp >=
                                          (uint64_t)code->model.frame_size);
    frame->site =
        is_in_body ? hs_site_between(step->vm, code, step->pc - !frame->is_interrupted, step->error)
                   : hs_method_site(step->vm, code);
    if (!frame->site)
        return false;
    return is_complete ? step_fixed_frame(step, step->sender.sp) : step_to_found_sender(step);
}

/*
 * Graal's handlers are call instructions, so a frame that has entered a handler is either
 * interrupted at that call or due to return just after it.
 */
static bool is_in_handler(const struct step *step, uint64_t handler)
{
    return step->pc_info->code->is_jvmci &&
           step->pc ==
               handler +
                   (step->walk->arrival == JS_INTERRUPTED ? 0 : step->vm->cpu->direct_call_size);
}

static bool step_compiled(struct step *step)
{
    const struct hs_pc_info *pc_info = step->pc_info;
    enum js_arrival arrival = step->walk->arrival;
    /*
     * In a stub that leads to the interpreter, the call has been made but the callee has no frame.
     */
    if (arrival == JS_INTERRUPTED && step->pc >= pc_info->code->model.stubs_start &&
        step->pc < pc_info->code->model.stubs_end) {
        step->sender.caller = step->walk->registers;
        bool has_caller =
            step->vm->cpu->arch->unwind_fresh_call(&step->stack, &step->sender.caller);
        step->sender.outcome = has_caller ? HS_HAS_SENDER : HS_NO_SENDER;
        return step_to_found_sender(step);
    }
    step->frame->kind = JITSCOPE_FRAME_COMPILED;
    if (hs_is_deopt_handler(pc_info->code, step->pc) ||
        (arrival == JS_INTERRUPTED && step->pc == pc_info->code->deopt_call) ||
        is_in_handler(step, pc_info->code->deopt_handlers[0]))
        return step_deoptimized(step, step->sp);
    if (is_in_handler(step, pc_info->code->exception_handler) && !pc_info->code->may_not_save_fp) {
        step->frame->site = hs_method_site(step->vm, pc_info->code);
        return step_fixed_frame(step, step->sp);
    }
    struct js_site *site =
        arrival == JS_INTERRUPTED ? hs_site_of_call(step->vm, step->pc) : pc_info->site;
    if (!site && pc_info->site && hs_site_holds_on_every_path(step->vm, pc_info, step->pc))
        site = pc_info->site;
    if (site) {
        step->frame->site = site;
        return step_fixed_frame(step, step->sp);
    }
    if (arrival == JS_CALLED)
        return js_corrupt(step->error, "0x%" PRIx64 " is not a return address", step->pc);
    return step_between_safepoints(step);
}

static uint64_t older_anchor_address(const struct step *step)
{
    struct hs_vm *vm = step->vm;
    const struct hs_code *code = step->pc_info->code;
    if (code->kind == HS_UPCALL) {
        /*
         * JDK 21 to 23 do not export UpcallStub::_frame_data_offset (JDK-8339307 added it). The
         * field follows the receiver's JNI handle, and in JDK 21 an exception handler too.
         */
        uint64_t words_before = 1 + vm->layout.rules.upcall_stubs_have_handler;
        uint64_t offset =
            hs_has(vm, HS_UPCALL_FRAME_DATA)
                ? hs_offset(vm, HS_UPCALL_FRAME_DATA, step->error)
                : hs_sizeof(vm, HS_SIZEOF_CODE_BLOB, step->error) + words_before * JS_WORD;
        return step->sp + js_read_i32(vm->target, code->blob + offset, step->error);
    }
    int64_t words = hs_constant(vm, HS_CALL_WRAPPER_SLOT, step->error);
    uint64_t slot = step->walk->registers.value[JS_FP] + words * JS_WORD;
    return js_read_word(step->stack_target, slot, step->error) +
           hs_offset(vm, HS_CALL_WRAPPER_ANCHOR, step->error);
}

/* Steps an entry frame, where native code called Java and saved the anchor of older frames. */
static bool step_entry(struct step *step)
{
    struct js_walk *walk = step->walk;
    uint64_t fp = walk->registers.value[JS_FP];
    if (!js_registers_has(&walk->registers, JS_FP) || fp - step->sp > UINT16_MAX)
        return js_corrupt(step->error, "the entry frame at 0x%" PRIx64 " is damaged", step->sp);
    step->frame->is_entry = true;
    step->frame->base = hs_slot_address(step->vm, fp, HS_SLOT_FRAME_END);
    accept_frame(step);
    if (!hs_read_anchor(step->vm, step->stack_target, older_anchor_address(step), &walk->anchor,
                        step->error))
        return false;
    if (walk->anchor.sp && walk->anchor.sp <= fp)
        return js_corrupt(step->error, "the entry frame at 0x%" PRIx64 " is damaged", step->sp);
    walk->may_run_java = false;
    /* A look-ahead to the stub's return recovers the native caller's callee-saved registers. */
    step->sender.outcome = HS_NO_SENDER;
    if (walk->wants_native)
        find_sender(step);
    return step->sender.outcome == HS_HAS_SENDER ||
           hs_sender_by_frame_pointer(step->vm, &step->stack, fp, &step->sender.caller) ||
           fail_unreadable(step, fp);
}

/*
 * Fails unless the deoptimizer's caller is still the compiled frame. Once that frame is removed,
 * the interpreted frames that replace it are only partly built.
 */
static bool check_deoptimizer(struct step *step)
{
    g_autoptr(js_error) ignored = nullptr;
    const struct hs_code *caller = hs_code_at(step->vm, step->sender.caller.value[JS_PC], &ignored);
    if (!*step->error && caller && caller->kind == HS_COMPILED)
        return true;
    js_error_clear(step->error);
    return js_corrupt(step->error, "the deoptimizer is rebuilding this thread's frames");
}

static bool step_stub(struct step *step)
{
    const struct hs_pc_info *pc_info = step->pc_info;
    enum js_arrival arrival = step->walk->arrival;
    if (step->pc == step->vm->call_stub_return ||
        (pc_info->code->kind == HS_UPCALL && arrival == JS_CALLED))
        return step_entry(step);
    step->frame->site = pc_info->site;
    if (pc_info->site)
        step->frame->kind = JITSCOPE_FRAME_COMPILED;

    bool is_complete =
        arrival == JS_ANCHORED || (arrival != JS_INTERRUPTED && pc_info->oop_map.is_present);
    if (is_complete && pc_info->code->model.frame_size > 0) {
        step_fixed_frame(step, step->sp);
    } else if (arrival == JS_CALLED) {
        js_corrupt(step->error, "0x%" PRIx64 " is not a return address", step->pc);
    } else {
        find_sender(step);
        step_to_found_sender(step);
    }
    return pc_info->code->kind == HS_DEOPTIMIZER ? check_deoptimizer(step) : !*step->error;
}

/*
 * Samples hit the same instructions repeatedly, and the look-ahead is most of their cost. So
 * remember each pc at which the frame was found to be complete.
 */
static bool step_sampled_top(struct step *step)
{
    struct hs_pc_info *pc_info = (struct hs_pc_info *)step->pc_info;
    if (pc_info->sampled_site) {
        step->frame->kind = JITSCOPE_FRAME_COMPILED;
        step->frame->site = pc_info->sampled_site;
        return step_fixed_frame(step, step->sp);
    }
    if (!step_compiled(step))
        return false;
    if (!step->frame->is_pc_ambiguous &&
        hs_is_sender_of_complete_frame(step->vm, &step->sender.caller, pc_info->code, step->sp))
        pc_info->sampled_site = step->frame->site;
    return !*step->error;
}

/*
 * Saves the look-ahead in vtable and itable stubs, by remembering each pc at which the return
 * address was on top of the stack.
 */
static bool step_sampled_stub(struct step *step)
{
    struct hs_pc_info *pc_info = (struct hs_pc_info *)step->pc_info;
    struct js_registers *caller = &step->sender.caller;
    if (pc_info->is_frameless) {
        *caller = step->walk->registers;
        step->sender.outcome = HS_HAS_SENDER;
        if (step->vm->cpu->arch->unwind_fresh_call(&step->stack, caller))
            return step_to_found_sender(step);
    }
    if (!step_stub(step))
        return false;
    pc_info->is_frameless = js_registers_has(caller, JS_PC) && !step->sender.caller_is_at_handler &&
                            caller->saved_at[JS_PC] == step->sp;
    return true;
}

static bool step_frame(struct step *step)
{
    bool is_sampled_top = step->frame->is_interrupted && step->walk->thread->sample;
    if (is_sampled_top && step->pc_info->code->kind == HS_COMPILED)
        return step_sampled_top(step);
    if (is_sampled_top && step->pc_info->code->kind == HS_DISPATCH_STUBS)
        return step_sampled_stub(step);
    if (step->pc_info->code->kind == HS_COMPILED)
        return step_compiled(step);
    return step->pc_info->code->kind == HS_INTERPRETER_CODE ? step_interpreter(step)
                                                            : step_stub(step);
}

bool hs_step(struct js_runtime *runtime, struct js_walk *walk, struct js_frame *frame,
             js_error **error)
{
    struct step step; /* not zeroed: the struct is large, and this runs for every frame */
    step.vm = hs_vm_of(runtime);
    step.walk = walk;
    step.frame = frame;
    step.error = error;
    step.stack_target = js_stack_target(runtime, walk->thread);
    step.stack.memory = &step.stack_target->memory;
    step.stack.stores = nullptr;
    step.sender.caller.value[JS_PC] = 0;
    step.sender.caller.known = 0;
    step.sender.caller_is_at_handler = false;
    step.pc_info = hs_pc_info_at(step.vm, walk->registers.value[JS_PC], error);
    if (step.pc_info &&
        hs_is_return_barrier(step.vm, step.pc_info->code, walk->registers.value[JS_PC]))
        step.pc_info = hs_enter_frozen_frames(step.vm, walk, error)
                           ? hs_pc_info_at(step.vm, walk->registers.value[JS_PC], error)
                           : nullptr;
    if (!step.pc_info)
        return false;
    step.pc = walk->registers.value[JS_PC];
    step.sp = walk->registers.value[JS_SP];
    frame->kind = JITSCOPE_FRAME_STUB;
    hs_mark_frozen_frame(walk, frame);
    bool has_caller = step_frame(&step);
    if (frame->site && !walk->has_java_frame)
        hs_check_freeze_or_thaw(walk, frame);
    if (frame->site && ((const struct hs_site *)frame->site)->has_guests)
        frame->site = hs_guest_site_of(step.vm, frame, &walk->registers);
    if (!has_caller)
        return false;

    /* A stub can be called from any pc, but Java code only from a pc that the VM describes. */
    walk->arrival = frame->site ? JS_CALLED : JS_CALLED_OUT;
    if (step.sender.caller_is_at_handler && step.sender.outcome == HS_HAS_SENDER)
        walk->arrival = JS_INTERRUPTED;
    js_registers_replace(&walk->registers, &step.sender.caller);
    if (frame->is_in_heap)
        return hs_next_frozen_frame(step.vm, walk, frame, error);
    if (frame->site && !hs_owns(runtime, walk->registers.value[JS_PC]))
        return js_corrupt(error,
                          "the return address of %s, 0x%" PRIx64 ", is not in generated code",
                          frame->site->scopes[frame->site->scope_count - 1].method->full_name,
                          walk->registers.value[JS_PC]);
    return true;
}
