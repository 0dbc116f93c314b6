#include "walk/native.h"

#include <libunwind.h>

#include "arch/instruction.h"
#include "arch/lookahead.h"
#include "walk/debug_frame.h"

/* Exported for remote unwinders such as perf's and GDB's, but declared in no installed header. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                                       unw_proc_info_t *info, int need_unwind_info, void *context);

struct js_native_unwinder {
    struct js_target *target;
    unw_addr_space_t space;
    /* libunwind's own cache is small, and blocks signals twice for each frame. */
    GHashTable *rules; /* its opaque states, by pc */
    GPtrArray *debug_frames;
    unsigned module_drops; /* the target's, when those two were last emptied */

    /* Of the step in progress. */
    const struct js_walk *walk;
    struct js_target *stack;
    bool lacks_unwind_info;
    unsigned reads;
    js_error *read_failure;
};

/* The only form that linkers write: a 4-byte count, then sorted pairs of 4-byte offsets. */
struct eh_frame_header {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    int32_t frame;
    uint32_t count;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *context)
{
    enum { UDATA4 = 0x03, DATAREL_SDATA4 = 0x3B, ENTRY_SIZE = 8 };
    struct js_native_unwinder *unwinder = context;
    const struct js_module *module = js_module_at(unwinder->target, ip);
    struct eh_frame_header header;
    int result = -UNW_ENOINFO;
    if (module && module->eh_frame_header &&
        js_read(unwinder->target, module->eh_frame_header, &header, sizeof header,
                &unwinder->read_failure) &&
        header.count_encoding == UDATA4 && header.table_encoding == DATAREL_SDATA4) {
        unw_dyn_info_t table = {
            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
            .start_ip = ip,
            .end_ip = ip + 1,
            .u.rti = {.segbase = module->eh_frame_header,
                      .table_data = module->eh_frame_header + sizeof header,
                      .table_len = (size_t)header.count * ENTRY_SIZE / sizeof(unw_word_t)},
        };
        result =
            UNW_OBJ(dwarf_search_unwind_table)(space, ip, &table, info, need_unwind_info, context);
    }
    const struct js_debug_frame *debug =
        module && result < 0 ? js_debug_frame_of(unwinder->debug_frames, unwinder->target, module)
                             : nullptr;
    if (debug && debug->count) {
        unw_dyn_info_t table = {
            .format = UNW_INFO_FORMAT_IP_OFFSET,
            .start_ip = module->bias,
            .end_ip = ip + 1,
            .u.rti = {.segbase = debug->start,
                      .table_data = debug->table,
                      .table_len = debug->count * ENTRY_SIZE / sizeof(unw_word_t)},
        };
        result =
            UNW_OBJ(dwarf_search_unwind_table)(space, ip, &table, info, need_unwind_info, context);
    }
    unwinder->lacks_unwind_info = result < 0;
    /* Any error but "no info" keeps libunwind from guessing by the frame pointer. */
    return result < 0 ? -UNW_EINVAL : 0;
}

static void put_unwind_info(unw_addr_space_t, unw_proc_info_t *, void *)
{
}

static int no_dynamic_info(unw_addr_space_t, unw_word_t *, void *)
{
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t, unw_word_t address, unw_word_t *value, int is_write,
                         void *context)
{
    constexpr int MAX_READS = 1 << 17; /* a table is a program, which libunwind would let loop */
    struct js_native_unwinder *unwinder = context;
    if (is_write)
        return -UNW_EINVAL;
    if (++unwinder->reads > MAX_READS)
        js_corrupt(&unwinder->read_failure, "its unwind table does not end");
    if (!js_debug_frame_word(unwinder->debug_frames, address, value))
        *value = js_read_word(unwinder->stack, address, &unwinder->read_failure);
    return unwinder->read_failure ? -UNW_EINVAL : 0;
}

/* A return address can lie just past the function that made the call. */
static uint64_t address_inside(const struct js_walk *walk)
{
    return walk->registers.value[JS_PC] - (walk->arrival != JS_INTERRUPTED);
}

/* libunwind numbers the general registers as DWARF does, and so do we. */
static int access_register(unw_addr_space_t, unw_regnum_t number, unw_word_t *value, int is_write,
                           void *context)
{
    const struct js_walk *walk = ((struct js_native_unwinder *)context)->walk;
    if (is_write || number < 0 || number > JS_PC || !js_registers_has(&walk->registers, number))
        return -UNW_EBADREG;
    *value = number == JS_PC ? address_inside(walk) : walk->registers.value[number];
    return 0;
}

struct js_native_unwinder *js_native_unwinder_create(struct js_target *target)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_proc_info,
        .put_unwind_info = put_unwind_info,
        .get_dyn_info_list_addr = no_dynamic_info,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    struct js_native_unwinder *unwinder = g_new0(struct js_native_unwinder, 1);
    unwinder->target = target;
    unwinder->space = unw_create_addr_space(&accessors, 0);
    unwinder->rules = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    unwinder->debug_frames = g_ptr_array_new_with_free_func(js_debug_frame_free);
    unw_set_caching_policy(unwinder->space, UNW_CACHE_NONE);
    return unwinder;
}

void js_native_unwinder_destroy(struct js_native_unwinder *unwinder)
{
    g_hash_table_unref(unwinder->rules);
    g_ptr_array_unref(unwinder->debug_frames);
    unw_destroy_addr_space(unwinder->space);
    g_free(unwinder);
}

static void take_caller(unw_cursor_t *cursor, struct js_walk *walk)
{
    struct js_registers caller;
    caller.known = 0;
    for (uint64_t left = JS_CALLEE_SAVED | JS_BIT(JS_SP) | JS_BIT(JS_PC); left; left &= left - 1) {
        int number = __builtin_ctzg(left);
        unw_word_t value;
        unw_save_loc_t place = {};
        unw_get_save_loc(cursor, number, &place);
        /* A table still names the slot of a register that was popped, and a sample lacks it. */
        if (walk->thread->sample && place.type == UNW_SLT_MEMORY &&
            place.u.addr < walk->registers.value[JS_SP])
            value = walk->registers.value[number];
        else if (unw_get_reg(cursor, number, &value) < 0)
            continue;
        js_registers_restore(&caller, number, value,
                             place.type == UNW_SLT_MEMORY ? place.u.addr
                                                          : walk->registers.saved_at[number]);
    }
    js_registers_replace(&walk->registers, &caller);
}

/* Older C libraries give _start no unwind table. */
static bool is_in_program_start(struct js_target *target, uint64_t pc)
{
    enum { START_SIZE = 48 };
    const struct js_module *module = js_module_at(target, pc);
    return module && module->entry && pc - module->entry < START_SIZE;
}

struct way_out {
    struct js_registers *caller;
    bool may_have_left_frame; /* it may be about to jump to a function that we cannot tell */
};

/* A call may never return, so only a way out that has none can be believed. */
static enum js_verdict observe_leaf(void *context, const struct js_lookahead *state,
                                    const struct js_event *event)
{
    struct js_registers caller = state->registers;
    if (event->kind == JS_EVENT_LOAD || event->kind == JS_EVENT_STORE ||
        event->kind == JS_EVENT_BRANCH)
        return JS_GO_ON;
    bool is_tail_call =
        event->kind == JS_EVENT_LEAVE && !event->is_through_table && event->reg == JS_NO_REGISTER;
    if (is_tail_call) {
        js_lookahead_load(state, caller.value[JS_SP], &caller, JS_PC);
        caller.value[JS_SP] += JS_WORD;
    }
    struct way_out *way = context;
    way->may_have_left_frame |= event->kind == JS_EVENT_LEAVE && !event->is_through_table;
    if ((event->kind != JS_EVENT_RETURN && !is_tail_call) || !js_has_real_sp(&caller) ||
        !js_registers_has(&caller, JS_PC) || !js_follows_call(state->memory, caller.value[JS_PC]))
        return JS_WRONG_WAY;
    caller.known &= JS_CALLEE_SAVED | JS_BIT(JS_SP) | JS_BIT(JS_PC);
    *way->caller = caller;
    return JS_ARRIVED;
}

/* PLT stubs, hand-written leaves and GraalVM's compiler have no unwind table. */
static bool step_without_table(struct js_target *target, const struct js_memory *memory,
                               struct js_walk *walk)
{
    struct js_registers registers = walk->registers;
    struct way_out way = {&walk->registers, false};
    if (walk->arrival == JS_INTERRUPTED &&
        js_look_ahead(memory, &registers, 0, UINT64_MAX, observe_leaf, &way))
        return true;
    struct js_module *module = js_module_at(target, address_inside(walk));
    uint64_t start = module ? js_module_function_start(target, module, address_inside(walk)) : 0;
    registers = walk->registers;
    if (!start || way.may_have_left_frame ||
        !js_unwind_by_frame_pointer(memory, start, &registers) ||
        !js_follows_call(&target->memory, registers.value[JS_PC]))
        return false;
    walk->registers = registers;
    return true;
}

static void *rule_for(const struct js_native_unwinder *unwinder, const struct js_walk *walk)
{
    return g_hash_table_lookup(unwinder->rules, js_key(address_inside(walk)));
}

static int keep_rule(void *context, void *rule, size_t size, unw_word_t start, unw_word_t end)
{
    const struct js_native_unwinder *unwinder = context;
    uint64_t pc = address_inside(unwinder->walk);
    if (pc < start || pc >= end)
        return 0;
    constexpr int MOST_RULES = 1 << 13; /* a long profile meets nearly every instruction */
    if (g_hash_table_size(unwinder->rules) == MOST_RULES)
        g_hash_table_remove_all(unwinder->rules);
    g_hash_table_insert(unwinder->rules, js_key(pc), g_memdup2(rule, size));
    return -UNW_ESTOPUNWIND;
}

/* Returns as unw_step() does. */
static int apply_rule(struct js_native_unwinder *unwinder, unw_cursor_t *cursor)
{
    int result = rule_for(unwinder, unwinder->walk)
                     ? 0
                     : unw_reg_states_iterate(cursor, keep_rule, unwinder);
    void *rule = rule_for(unwinder, unwinder->walk);
    if (!rule)
        return result < 0 ? result : -UNW_ENOINFO;
    unw_word_t caller = 0;
    result = unw_apply_reg_state(cursor, rule);
    return result < 0 ? result : unw_get_reg(cursor, UNW_REG_IP, &caller) == 0 && caller;
}

/*
 * Of a thread that was left in a system call we know only the pc and the stack pointer. Where the
 * frame pointer is needed, the function's prologue tells where it must be.
 */
static bool recover_frame_pointer(struct js_native_unwinder *unwinder, struct js_walk *walk)
{
    const struct js_memory *memory = &unwinder->stack->memory;
    unw_proc_info_t info;
    int64_t offset;
    uint64_t return_address;
    js_error_clear(&unwinder->read_failure);
    if (js_registers_has(&walk->registers, JS_FP) ||
        find_proc_info(unwinder->space, address_inside(walk), &info, false, unwinder) < 0 ||
        !js_frame_pointer_offset(memory, info.start_ip, info.end_ip, &offset))
        return false;
    uint64_t fp = walk->registers.value[JS_SP] + offset;
    if (!memory->read(memory->context, fp + JS_WORD, &return_address, sizeof return_address) ||
        !js_follows_call(memory, return_address))
        return false;
    js_registers_set(&walk->registers, JS_FP, fp);
    return true;
}

static bool step_by_table(struct js_native_unwinder *unwinder, struct js_walk *walk,
                          js_error **error)
{
    uint64_t pc = walk->registers.value[JS_PC];
    unwinder->walk = walk;
    unwinder->lacks_unwind_info = false;
    unwinder->reads = 0;
    unw_cursor_t cursor;
    int result = unw_init_remote(&cursor, unwinder->space, unwinder);
    if (result == 0)
        result = apply_rule(unwinder, &cursor);
    if (result == -UNW_EBADREG && recover_frame_pointer(unwinder, walk))
        return step_by_table(unwinder, walk, error);
    if (result > 0)
        take_caller(&cursor, walk);
    walk->is_over = result == 0;
    g_autoptr(js_error) read_failure = g_steal_pointer(&unwinder->read_failure);
    if (unwinder->lacks_unwind_info && is_in_program_start(unwinder->target, pc))
        walk->is_over = true;
    if (result >= 0 || walk->is_over ||
        (unwinder->lacks_unwind_info &&
         step_without_table(unwinder->target, &unwinder->stack->memory, walk)))
        return true;
    const char *cause =
        unwinder->lacks_unwind_info ? "it has no unwind table" : unw_strerror(result);
    return js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                   "cannot unwind the native code at 0x%" PRIx64 ": %s", pc,
                   read_failure ? read_failure->message : cause);
}

static bool step_out_of_fresh_call(const struct js_memory *memory, struct js_walk *walk)
{
    struct js_registers caller = walk->registers;
    if (!js_unwind_fresh_call(memory, &caller) || !js_follows_call(memory, caller.value[JS_PC]))
        return false;
    walk->registers = caller;
    return true;
}

bool js_native_step(struct js_native_unwinder *unwinder, struct js_walk *walk, js_error **error)
{
    if (unwinder->module_drops != unwinder->target->module_drops) {
        unwinder->module_drops = unwinder->target->module_drops;
        g_hash_table_remove_all(unwinder->rules);
        g_ptr_array_set_size(unwinder->debug_frames, 0);
    }
    unwinder->stack = walk->thread->sample ?: unwinder->target;
    const struct js_memory *memory = &unwinder->stack->memory;
    bool is_new = !rule_for(unwinder, walk);
    if (is_new && js_unwind_signal_frame(memory, &walk->registers)) {
        walk->arrival = JS_INTERRUPTED;
        return true;
    }
    /* A call through a bad pointer faults before the callee does anything. */
    uint8_t code;
    bool is_wild_call = is_new && walk->arrival == JS_INTERRUPTED &&
                        !js_target_mapping_at(unwinder->target, walk->registers.value[JS_PC]) &&
                        !memory->read(memory->context, walk->registers.value[JS_PC], &code, 1);
    if (!(is_wild_call && step_out_of_fresh_call(memory, walk)) &&
        !step_by_table(unwinder, walk, error))
        return false;
    walk->arrival = JS_CALLED_OUT;
    return true;
}

bool js_is_fault_frame(struct js_target *target, const struct js_frame *frame, siginfo_t *info)
{
    return frame->is_signal && js_siginfo_of_frame(&target->memory, frame->sp, info) &&
           (info->si_signo == SIGSEGV || info->si_signo == SIGBUS || info->si_signo == SIGILL ||
            info->si_signo == SIGFPE);
}
