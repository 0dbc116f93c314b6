/*
 * HotSpot's conventions on x86-64. The slot offsets mirror cpu/x86/frame_x86.hpp.
 *
 * To find the sender of a frame at an arbitrary pc, we look ahead to the next point that says where
 * the caller is: a safepoint, a return, or a jump to other code. That needs no knowledge of any
 * release's prologues, adapters or stubs, only of the conventions by which they transfer control:
 *
 *   return      the target is the return address, and the stack pointer is the caller's
 *   tail call   the return address is on top of the stack; the interpreter also expects the
 *               caller's stack pointer in r13
 *   exception   the return address is in rdx, and the stack pointer is the caller's
 */
#include "arch/x86.h"
#include "hotspot/code_cache.h"
#include "hotspot/complete_frame.h"
#include "hotspot/interpreter.h"
#include "hotspot/sender.h"

enum {
    JAVA_THREAD = X86_R15,
    BYTECODE_POINTER = X86_R13,
    CALLER_SP = X86_R13,
    THROWING_PC = X86_RDX
};

struct search {
    struct hs_vm *vm;
    const struct hs_code *code;
    const struct js_registers *start;
    bool in_method_entry;
    struct hs_sender *result;
    /* The caller to use if no path arrives. Its pc is unknown until one is recorded. */
    struct js_registers *fallback;
    /* The branches passed while sp had its starting value; nullptr if they will not be cached. */
    GArray *branches;
};

static const struct hs_code *code_at(const struct search *search, uint64_t pc)
{
    g_autoptr(js_error) ignored = nullptr;
    return hs_owns(&search->vm->runtime, pc) ? hs_code_at(search->vm, pc, &ignored) : nullptr;
}

static bool is_method_entry_codelet(const struct search *search, const struct hs_code *code,
                                    uint64_t pc)
{
    g_autoptr(js_error) ignored = nullptr;
    return code && code->kind == HS_INTERPRETER_CODE &&
           hs_codelet_kind(search->vm, pc, &ignored) == HS_METHOD_ENTRY_CODELET;
}

static bool is_exception_handler(const struct search *search, uint64_t pc)
{
    const struct hs_code *code = code_at(search, pc);
    if (code && code->kind == HS_COMPILED)
        return pc > code->verified_entry && pc != code->osr_entry;
    if (code && code->kind == HS_INTERPRETER_CODE)
        return !is_method_entry_codelet(search, code, pc);
    /* From JDK 26 on, C2's code has no handler stub, so the handler can be the exception blob. */
    return code && (code->kind == HS_STUB_ROUTINES || code->kind == HS_DEOPTIMIZER ||
                    code->kind == HS_UPCALL || code->kind == HS_EXCEPTION_BLOB);
}

static bool is_plausible_caller(const struct search *search, const struct js_registers *caller)
{
    return js_registers_has(caller, JS_PC) && js_has_real_sp(caller) &&
           hs_is_return_address(search->vm, caller->value[JS_PC]);
}

static void caller_after_tail_call(const struct search *search, const struct js_lookahead *state,
                                   uint64_t target, struct js_registers *caller)
{
    uint64_t sp = caller->value[JS_SP];
    if (!js_has_real_sp(caller) || !js_lookahead_load(state, sp, caller, JS_PC))
        caller->known &= ~JS_REGISTER_BIT(JS_PC);
    bool is_for_interpreter = is_method_entry_codelet(search, code_at(search, target), target) ||
                              search->code->kind == HS_METHOD_HANDLE_ADAPTERS ||
                              search->in_method_entry;
    bool has_caller_sp = is_for_interpreter && js_registers_has(caller, CALLER_SP) &&
                         caller->value[CALLER_SP] - sp < UINT16_MAX;
    caller->value[JS_SP] = has_caller_sp ? caller->value[CALLER_SP] : sp + JS_WORD;
}

/*
 * Once the handler has been found, rdx may no longer hold the throwing pc. The handler is in the
 * same frame, so its address serves as the caller's pc.
 */
static bool caller_after_exception(const struct search *search, uint64_t handler,
                                   struct js_registers *caller)
{
    const struct hs_code *code = code_at(search, handler);
    bool is_in_frame = code && (code->kind == HS_COMPILED || code->kind == HS_INTERPRETER_CODE);
    js_registers_set(caller, JS_PC, is_in_frame ? handler : caller->value[THROWING_PC]);
    search->result->caller_is_at_handler = is_in_frame && js_has_real_sp(caller);
    return is_in_frame
               ? search->result->caller_is_at_handler
               : js_registers_has(caller, THROWING_PC) && is_plausible_caller(search, caller);
}

/* Sets CALLER to the state after the return or jump in EVENT. The caller's pc may be unknown. */
static void caller_after_exit(const struct search *search, const struct js_lookahead *state,
                              const struct js_event *event, struct js_registers *caller)
{
    *caller = state->registers;
    search->result->caller_is_at_handler = false;
    /*
     * C1's handle_exception stubs overwrite their return address with a handler that the look-ahead
     * cannot know. The slot still holds the throwing pc now, so read it from memory.
     */
    bool is_unknown =
        event->kind == JS_EVENT_RETURN ? !js_registers_has(caller, JS_PC) : !event->address;
    if (is_unknown && !search->code->method &&
        strstr(search->code->model.name, "handle_exception")) {
        struct js_lookahead now = {.memory = state->memory};
        js_lookahead_load(&now, caller->value[JS_SP] - JS_WORD, caller, JS_PC);
        return;
    }
    if (event->kind == JS_EVENT_RETURN) {
        /* Graal's stub for finding an exception's handler returns to that handler. */
        if (search->code->is_jvmci && !search->code->method &&
            strstr(search->code->model.name, "exceptionHandler") && js_registers_has(caller, JS_PC))
            search->result->caller_is_at_handler =
                is_exception_handler(search, caller->value[JS_PC]) &&
                !is_plausible_caller(search, caller);
        return;
    }
    if (event->reg != JS_NO_REGISTER) {
        js_registers_set(caller, JS_PC, event->address);
        bool may_return = search->code->kind == HS_INTERPRETER_CODE;
        if (may_return && event->address && is_plausible_caller(search, caller))
            return;
        /*
         * In a sample, the handler and the throwing pc are unknown, because both are loaded from
         * the JavaThread. But the throwing pc was also the last word popped off the stack.
         */
        bool is_dispatch = search->code->kind == HS_EXCEPTION_BLOB && !event->address;
        if (is_dispatch)
            js_lookahead_load(state, caller->value[JS_SP] - JS_WORD, caller, THROWING_PC);
        /* An adapter only calls. A method that takes value objects has entries past the first. */
        bool may_throw = search->code->kind != HS_CALL_ADAPTERS;
        if (may_throw &&
            (is_dispatch || state->call_results & JS_REGISTER_BIT(event->reg) ||
             is_exception_handler(search, event->address)) &&
            caller_after_exception(search, event->address, caller))
            return;
    }
    caller_after_tail_call(search, state, event->address, caller);
    if (!hs_owns(&search->vm->runtime, caller->value[JS_PC]))
        caller->known &= ~JS_REGISTER_BIT(JS_PC);
}

static enum js_verdict found_caller(const struct search *search)
{
    if (!search->result->caller_is_at_handler &&
        !is_plausible_caller(search, &search->result->caller))
        return JS_ABANDON_PATH;
    search->result->outcome = HS_HAS_SENDER;
    return JS_FOUND;
}

static enum js_verdict found_complete(const struct search *search, uint64_t sp)
{
    search->result->outcome = HS_IS_COMPLETE;
    search->result->sp = sp;
    return JS_FOUND;
}

/* A call's oop map is at its return address, or at the pc that the code put in the anchor. */
static uint64_t anchored_pc(const struct search *search, const struct js_lookahead *state,
                            uint64_t *sp)
{
    g_autoptr(js_error) error = nullptr;
    struct js_registers anchor = {};
    uint64_t address =
        state->registers.value[JAVA_THREAD] + hs_offset(search->vm, HS_THREAD_ANCHOR, &error);
    if (!js_registers_has(&state->registers, JAVA_THREAD) ||
        !js_lookahead_load(state, address + hs_offset(search->vm, HS_ANCHOR_PC, &error), &anchor,
                           JS_PC) ||
        !js_lookahead_load(state, address + hs_offset(search->vm, HS_ANCHOR_SP, &error), &anchor,
                           JS_SP) ||
        !anchor.value[JS_SP] || code_at(search, anchor.value[JS_PC]) != search->code)
        return 0;
    *sp = anchor.value[JS_SP];
    return anchor.value[JS_PC];
}

/*
 * Graal makes every call from a complete frame. But if the call is not a safepoint, the caller's
 * frame pointer may be in any location that the callee preserves. So record only a fallback here,
 * and continue to a return, which shows where that frame pointer is.
 */
static enum js_verdict observe_jvmci_call(const struct search *search,
                                          const struct js_lookahead *state)
{
    const struct js_registers *registers = &state->registers;
    struct js_registers caller = {};
    struct hs_pc_info pc_info = {.code = search->code};
    if (js_has_real_sp(registers) && !js_registers_has(search->fallback, JS_PC) &&
        hs_sender_for_compiled_frame(search->vm, state, &pc_info, registers->value[JS_SP],
                                     &caller) &&
        is_plausible_caller(search, &caller)) {
        bool is_unchanged =
            js_registers_has(registers, JS_FP) && registers->value[JS_FP] == caller.value[JS_FP];
        if (!search->code->method && !is_unchanged)
            caller.known &= ~JS_REGISTER_BIT(JS_FP);
        *search->fallback = caller;
    }
    return search->code->may_not_save_fp ? JS_CONTINUE_PRESERVING : JS_CONTINUE;
}

static enum js_verdict observe_call(const struct search *search, const struct js_lookahead *state,
                                    uint64_t return_address)
{
    const struct js_registers *registers = &state->registers;
    uint64_t sp = registers->value[JS_SP];
    uint64_t pc = search->code->method ? 0 : anchored_pc(search, state, &sp);
    struct js_registers *caller = &search->result->caller;
    g_autoptr(js_error) ignored = nullptr;
    struct hs_pc_info pc_info = {.code = search->code};
    if (search->code->model.frame_size <= 0 || !js_has_real_sp(registers) ||
        !hs_find_oop_map(search->vm, search->code, pc ? pc : return_address, &pc_info.oop_map,
                         &ignored) ||
        !pc_info.oop_map.is_present)
        return search->code->is_jvmci ? observe_jvmci_call(search, state) : JS_CONTINUE;
    if (hs_sender_for_compiled_frame(search->vm, state, &pc_info, sp, caller) &&
        found_caller(search) == JS_FOUND)
        return JS_FOUND;
    return JS_CONTINUE; /* the oop map may be that of a poll after a leaf call */
}

/*
 * Samples start all over a method, but their paths soon join one that was followed before. So stop
 * at a branch where an earlier look-ahead found the frame complete.
 */
static enum js_verdict observe_branch(const struct search *search, const struct js_lookahead *state,
                                      uint64_t address)
{
    uint64_t sp = state->registers.value[JS_SP];
    struct hs_pc_info pc_info = {.code = search->code};
    if (hs_cache_lookup(hs_caches(search->vm)->complete_frame_branches, address) &&
        js_has_real_sp(&state->registers) &&
        hs_sender_for_compiled_frame(search->vm, state, &pc_info, sp, &search->result->caller) &&
        found_caller(search) == JS_FOUND)
        return JS_FOUND;
    if (sp == search->start->value[JS_SP])
        g_array_append_val(search->branches, address);
    return JS_CONTINUE;
}

static void cache_branches(const struct search *search)
{
    if (search->result->outcome != HS_HAS_SENDER ||
        !hs_is_sender_of_complete_frame(search->vm, &search->result->caller, search->code,
                                        search->start->value[JS_SP]))
        return;
    for (guint i = 0; i < search->branches->len; i++)
        g_hash_table_add(hs_caches(search->vm)->complete_frame_branches,
                         js_key(g_array_index(search->branches, uint64_t, i)));
}

static enum js_verdict observe_blob(void *context, const struct js_lookahead *state,
                                    const struct js_event *event)
{
    const struct search *search = context;
    if (event->kind == JS_EVENT_CALL)
        return observe_call(search, state, event->address);
    if (event->kind == JS_EVENT_BRANCH && search->branches)
        return observe_branch(search, state, event->address);
    if (event->kind != JS_EVENT_RETURN && event->kind != JS_EVENT_LEAVE)
        return JS_CONTINUE;

    if (event->kind == JS_EVENT_LEAVE && search->code->kind == HS_COMPILED) {
        const struct hs_code *target = code_at(search, event->address);
        uint64_t sp = state->registers.value[JS_SP];
        if (!target || target == search->code || !js_has_real_sp(&state->registers))
            return JS_ABANDON_PATH; /* a switch */
        if (target->kind == HS_EXCEPTION_BLOB)
            return found_complete(search, sp);
        if (target->kind == HS_DEOPTIMIZER) {
            found_complete(search, sp + JS_WORD); /* the handler pushes its own address */
            search->result->outcome = HS_IS_DEOPTIMIZED;
            return JS_FOUND;
        }
    }
    if (event->is_through_table && search->code->kind == HS_STUB_ROUTINES)
        return JS_ABANDON_PATH;
    /* C1's stubs pass on a pending exception with their frame still in place. */
    if (event->kind == JS_EVENT_LEAVE && !event->is_indirect && !search->code->method &&
        code_at(search, event->address) &&
        strstr(code_at(search, event->address)->model.name, "forward_exception"))
        return JS_ABANDON_PATH;
    caller_after_exit(search, state, event, &search->result->caller);
    return found_caller(search);
}

static bool has_same_fp(const struct search *search, const struct js_registers *registers)
{
    return js_registers_has(registers, JS_FP) && js_registers_has(search->start, JS_FP) &&
           registers->value[JS_FP] == search->start->value[JS_FP];
}

static bool fixed_slots_are_pushed(const struct search *search)
{
    return search->start->value[JS_SP] <=
           hs_slot_address(search->vm, search->start->value[JS_FP], HS_SLOT_MONITORS);
}

static enum js_verdict found_complete_interpreter(const struct search *search,
                                                  bool register_is_live)
{
    if (register_is_live && js_registers_has(search->start, BYTECODE_POINTER))
        search->result->live_bcp = search->start->value[BYTECODE_POINTER];
    return found_complete(search, search->start->value[JS_SP]);
}

static enum js_verdict observe_interpreter_exit(const struct search *search,
                                                const struct js_lookahead *state,
                                                const struct js_event *event)
{
    struct js_registers *caller = &search->result->caller;
    caller_after_exit(search, state, event, caller);
    if (!has_same_fp(search, caller)) {
        bool has_left_this_frame = js_registers_has(caller, JS_FP) &&
                                   caller->saved_at[JS_FP] == search->start->value[JS_FP];
        if (!has_left_this_frame)
            return JS_ABANDON_PATH;
        return fixed_slots_are_pushed(search) ? found_complete_interpreter(search, true)
                                              : found_caller(search);
    }
    /* The frame is about to make a call, or to resume after a callee that has removed its frame. */
    if (!search->in_method_entry &&
        (!js_registers_has(caller, JS_PC) || code_at(search, caller->value[JS_PC]) == search->code))
        return found_complete_interpreter(search, false);
    return found_caller(search);
}

/* Saving, reloading or dispatching on the bytecode pointer all imply a complete frame. */
static enum js_verdict observe_interpreter(void *context, const struct js_lookahead *state,
                                           const struct js_event *event)
{
    const struct search *search = context;
    if (event->kind == JS_EVENT_RETURN ||
        (event->kind == JS_EVENT_LEAVE && !event->is_through_table))
        return observe_interpreter_exit(search, state, event);
    uint64_t fp = state->registers.value[JS_FP];
    bool uses_frame = event->kind == JS_EVENT_LEAVE ||
                      ((event->kind == JS_EVENT_LOAD || event->kind == JS_EVENT_STORE) &&
                       event->reg == BYTECODE_POINTER &&
                       event->address == hs_slot_address(search->vm, fp, HS_SLOT_BYTECODE));
    if (!uses_frame || !js_registers_has(&state->registers, JS_FP))
        return JS_CONTINUE;
    if (has_same_fp(search, &state->registers) && fixed_slots_are_pushed(search))
        return found_complete_interpreter(search, event->kind != JS_EVENT_LOAD);
    hs_sender_for_interpreter_frame(search->vm, state, fp, &search->result->caller);
    return found_caller(search);
}

static void find_sender(struct hs_vm *vm, const struct hs_code *code, const struct js_walk *walk,
                        struct hs_sender *sender)
{
    struct js_registers fallback;
    fallback.known = 0;
    const struct js_registers *registers = &walk->registers;
    bool is_sampled = walk->thread->sample;
    g_autoptr(GArray) branches = is_sampled && code->kind == HS_COMPILED && !code->is_jvmci
                                     ? g_array_new(false, false, sizeof(uint64_t))
                                     : nullptr;
    struct search search = {vm, code, registers, false, sender, &fallback, branches};
    search.in_method_entry = is_method_entry_codelet(&search, code, registers->value[JS_PC]);
    sender->outcome = HS_NO_SENDER;
    sender->live_bcp = 0;
    sender->caller_is_at_handler = false;
    struct js_memory memory = js_stack_target(&vm->runtime, walk->thread)->memory;
    if (is_sampled && js_registers_has(registers, JAVA_THREAD)) {
        memory.stale_start = registers->value[JAVA_THREAD];
        memory.stale_size = vm->layout.sizes[HS_SIZEOF_THREAD].offset;
    }
    x86_look_ahead(&memory, registers, code->model.start, code->model.end,
                   code->kind == HS_INTERPRETER_CODE ? observe_interpreter : observe_blob, &search);
    if (branches)
        cache_branches(&search);
    if (sender->outcome == HS_NO_SENDER && js_registers_has(&fallback, JS_PC)) {
        sender->outcome = HS_HAS_SENDER;
        sender->caller = fallback;
        sender->caller_is_at_handler = false;
    }
}

/*
 * Word offsets from rbp: see the *_offset constants in frame_x86.hpp. JDK 9 added a mirror slot
 * after the method, which moves HS_SLOT_LOCALS and the slots below it down by one.
 */
static void init_slots(const struct hs_rules *rules, int slots[static HS_SLOT_COUNT])
{
    slots[HS_SLOT_FRAME_END] = 2;
    slots[HS_SLOT_RETURN_ADDRESS] = 1;
    slots[HS_SLOT_SAVED_FP] = 0;
    slots[HS_SLOT_SENDER_SP] = -1;
    slots[HS_SLOT_LAST_SP] = -2;
    slots[HS_SLOT_METHOD] = -3;
    slots[HS_SLOT_MIRROR] = rules->interpreter_mirror_words ? -4 : 0;
    slots[HS_SLOT_PROFILE] = -4 - (int)rules->interpreter_mirror_words;
    slots[HS_SLOT_POOL_CACHE] = slots[HS_SLOT_PROFILE] - 1;
    slots[HS_SLOT_LOCALS] = slots[HS_SLOT_PROFILE] - 2;
    slots[HS_SLOT_BYTECODE] = slots[HS_SLOT_LOCALS] - 1;
    slots[HS_SLOT_MONITORS] = slots[HS_SLOT_LOCALS] - 2;
}

const struct hs_cpu hs_cpu_x86 = {
    .arch = &js_arch_x86,
    .thread_register = JAVA_THREAD,
    .locals_register = X86_R14,
    .direct_call_size = 5,
    .init_slots = init_slots,
    .find_sender = find_sender,
};
