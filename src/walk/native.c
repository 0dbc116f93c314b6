#include "walk/native.h"

#include "target/module.h"
#include "walk/cfi.h"

struct js_native_unwinder {
    struct js_target *target;
    struct js_cfi *cfi;
};

struct js_native_unwinder *js_native_unwinder_create(struct js_target *target)
{
    return g_memdup2(&(struct js_native_unwinder){target, js_cfi_create(target)},
                     sizeof(struct js_native_unwinder));
}

void js_native_unwinder_destroy(struct js_native_unwinder *unwinder)
{
    js_cfi_destroy(unwinder->cfi);
    g_free(unwinder);
}

/* Older C libraries give _start no unwind table. */
static bool is_in_program_start(struct js_target *target, uint64_t pc)
{
    enum { START_SIZE = 48 };
    const struct js_module *module = js_module_at(target, pc);
    return module && module->entry && pc - module->entry < START_SIZE;
}

struct leaf_search {
    struct js_target *target;
    struct js_registers *caller;
    bool may_have_left_frame; /* the path ends in a jump, so the frame may be popped already */
};

/*
 * Ends a look-ahead at the function's return or tail call. A call may never return, so only a path
 * that makes no call is trusted.
 */
static enum js_verdict observe_leaf(void *context, const struct js_lookahead *state,
                                    const struct js_event *event)
{
    struct leaf_search *search = context;
    const struct js_arch *arch = search->target->arch;
    struct js_registers caller = state->registers;
    if (event->kind == JS_EVENT_LOAD || event->kind == JS_EVENT_STORE ||
        event->kind == JS_EVENT_BRANCH)
        return JS_CONTINUE;
    bool is_jump = event->kind == JS_EVENT_LEAVE && !event->is_through_table;
    search->may_have_left_frame |= is_jump;
    bool has_left = event->kind == JS_EVENT_RETURN || (is_jump && event->reg == JS_NO_REGISTER &&
                                                       arch->unwind_fresh_call(state, &caller));
    if (!has_left || !js_has_real_sp(&caller) || !js_registers_has(&caller, JS_PC) ||
        !JS_DECODE(search->target, follows_call, caller.value[JS_PC]))
        return JS_ABANDON_PATH;
    caller.known &= arch->callee_saved | JS_REGISTER_BIT(JS_SP) | JS_REGISTER_BIT(JS_PC);
    *search->caller = caller;
    return JS_FOUND;
}

/* PLT stubs, hand-written leaves and GraalVM's compiler have no unwind table. */
static bool step_without_table(struct js_target *target, struct js_target *stack,
                               struct js_walk *walk)
{
    struct js_registers registers = walk->registers;
    struct leaf_search search = {target, &walk->registers, false};
    if (walk->arrival == JS_INTERRUPTED &&
        target->arch->look_ahead(&stack->memory, &registers, 0, UINT64_MAX, observe_leaf, &search))
        return true;
    struct js_module *module = js_module_at(target, js_walk_address(walk));
    uint64_t start = module ? js_module_function_start(target, module, js_walk_address(walk)) : 0;
    if (!start || search.may_have_left_frame ||
        !JS_DECODE(stack, unwind_by_frame_pointer, start, &registers) ||
        !JS_DECODE(target, follows_call, registers.value[JS_PC]))
        return false;
    walk->registers = registers;
    return true;
}

/* A call through a bad pointer faults before the callee does anything. */
static bool step_out_of_bad_call(struct js_target *target, struct js_target *stack,
                                 struct js_walk *walk)
{
    uint8_t code;
    uint64_t pc = walk->registers.value[JS_PC];
    if (walk->arrival != JS_INTERRUPTED || js_target_mapping_at(target, pc) ||
        stack->memory.read(stack->memory.context, pc, &code, sizeof code))
        return false;
    struct js_registers caller = walk->registers;
    if (!target->arch->unwind_fresh_call(&(struct js_lookahead){.memory = &stack->memory},
                                         &caller) ||
        !JS_DECODE(target, follows_call, caller.value[JS_PC]))
        return false;
    walk->registers = caller;
    return true;
}

static bool step_out_of_function(const struct js_native_unwinder *unwinder, struct js_target *stack,
                                 struct js_walk *walk, js_error **error)
{
    uint64_t pc = walk->registers.value[JS_PC];
    g_autoptr(js_error) cause = nullptr;
    enum js_cfi_result result = js_cfi_step(unwinder->cfi, walk, &cause);
    bool lacks_table = result == JS_CFI_NO_TABLE;
    walk->is_over =
        result == JS_CFI_OUTERMOST || (lacks_table && is_in_program_start(unwinder->target, pc));
    if (!cause || walk->is_over ||
        (lacks_table && step_without_table(unwinder->target, stack, walk)))
        return true;
    return js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                   "cannot unwind the native code at 0x%" PRIx64 ": %s", pc, cause->message);
}

bool js_native_step(struct js_native_unwinder *unwinder, struct js_walk *walk, js_error **error)
{
    struct js_target *target = unwinder->target;
    struct js_target *stack = walk->thread->sample ?: target;
    /*
     * A pc with a cached unwind rule is neither a signal trampoline nor the target of a bad call.
     */
    bool is_uncached = !js_cfi_has_cached_rule(unwinder->cfi, walk);
    if (is_uncached && target->arch->unwind_signal_frame(&stack->memory, &walk->registers)) {
        walk->arrival = JS_INTERRUPTED;
        return true;
    }
    if (!(is_uncached && step_out_of_bad_call(target, stack, walk)) &&
        !step_out_of_function(unwinder, stack, walk, error))
        return false;
    walk->arrival = JS_CALLED_OUT;
    return true;
}

bool js_is_fault_frame(struct js_target *target, const struct js_frame *frame, siginfo_t *info)
{
    return frame->is_signal && target->arch->siginfo_of_frame(&target->memory, frame->sp, info) &&
           (info->si_signo == SIGSEGV || info->si_signo == SIGBUS || info->si_signo == SIGILL ||
            info->si_signo == SIGFPE);
}
