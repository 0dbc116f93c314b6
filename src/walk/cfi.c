#include "walk/cfi.h"

#include <libunwind.h>

#include "walk/debug_frame.h"

/* Exported for remote unwinders such as perf's and GDB's, but declared in no installed header. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                                       unw_proc_info_t *info, int need_unwind_info, void *context);

struct js_cfi {
    struct js_target *target;
    unw_addr_space_t space;
    /* We cache the rules, since libunwind's cache is small and blocks signals twice per frame. */
    GHashTable *rules; /* libunwind's opaque register states, by pc */
    GPtrArray *debug_frames;
    unsigned module_drops; /* the target's count when those two caches were last emptied */

    /* The state of the step in progress. */
    const struct js_walk *walk;
    struct js_target *stack;
    bool lacks_unwind_info;
    unsigned reads;
    js_error *read_failure;
};

/* .eh_frame_hdr as linkers write it: a 4-byte count, then sorted pairs of 4-byte offsets. */
struct eh_frame_header {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    int32_t frame;
    uint32_t count;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *context)
{
    enum { UDATA4 = 0x03, DATAREL_SDATA4 = 0x3B, ENTRY_SIZE = 8 };
    struct js_cfi *cfi = context;
    const struct js_module *module = js_module_at(cfi->target, ip);
    struct eh_frame_header header;
    int result = -UNW_ENOINFO;
    if (module && module->eh_frame_header &&
        js_read(cfi->target, module->eh_frame_header, &header, sizeof header, &cfi->read_failure) &&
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
        module && result < 0 ? js_debug_frame_of(cfi->debug_frames, cfi->target, module) : nullptr;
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
    cfi->lacks_unwind_info = result < 0;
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
    /* A DWARF expression in a damaged table can loop, and libunwind sets no limit. */
    constexpr int MAX_READS = 1 << 17;
    struct js_cfi *cfi = context;
    if (is_write)
        return -UNW_EINVAL;
    if (++cfi->reads > MAX_READS)
        js_corrupt(&cfi->read_failure, "its unwind table does not end");
    if (!js_debug_frame_word(cfi->debug_frames, address, value))
        *value = js_read_word(cfi->stack, address, &cfi->read_failure);
    return cfi->read_failure ? -UNW_EINVAL : 0;
}

static int access_register(unw_addr_space_t, unw_regnum_t dwarf_number, unw_word_t *value,
                           int is_write, void *context)
{
    const struct js_cfi *cfi = context;
    const struct js_registers *registers = &cfi->walk->registers;
    for (js_register_set left = registers->known & cfi->target->arch->unwound; left && !is_write;
         left &= left - 1) {
        int number = __builtin_ctzg(left);
        if (cfi->target->arch->dwarf_number(number) == dwarf_number) {
            *value = number == JS_PC ? js_walk_address(cfi->walk) : registers->value[number];
            return 0;
        }
    }
    return -UNW_EBADREG;
}

struct js_cfi *js_cfi_create(struct js_target *target)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_proc_info,
        .put_unwind_info = put_unwind_info,
        .get_dyn_info_list_addr = no_dynamic_info,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    struct js_cfi *cfi = g_new0(struct js_cfi, 1);
    cfi->target = target;
    cfi->space = unw_create_addr_space(&accessors, 0);
    cfi->rules = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    cfi->debug_frames = g_ptr_array_new_with_free_func(js_debug_frame_free);
    unw_set_caching_policy(cfi->space, UNW_CACHE_NONE);
    return cfi;
}

void js_cfi_destroy(struct js_cfi *cfi)
{
    g_hash_table_unref(cfi->rules);
    g_ptr_array_unref(cfi->debug_frames);
    unw_destroy_addr_space(cfi->space);
    g_free(cfi);
}

static void load_caller_registers(const struct js_arch *arch, unw_cursor_t *cursor,
                                  struct js_walk *walk)
{
    struct js_registers caller;
    caller.known = 0;
    for (js_register_set left =
             arch->callee_saved | JS_REGISTER_BIT(JS_SP) | JS_REGISTER_BIT(JS_PC);
         left; left &= left - 1) {
        int number = __builtin_ctzg(left);
        unw_word_t value;
        unw_save_loc_t save_location = {};
        unw_get_save_loc(cursor, arch->dwarf_number(number), &save_location);
        /*
         * In an epilogue, the table still names the slot of a register that has been popped. A
         * sample has no copy of the stack below sp, so use the register's current value.
         */
        if (walk->thread->sample && save_location.type == UNW_SLT_MEMORY &&
            save_location.u.addr < walk->registers.value[JS_SP])
            value = walk->registers.value[number];
        else if (unw_get_reg(cursor, arch->dwarf_number(number), &value) < 0)
            continue;
        js_registers_restore(&caller, number, value,
                             save_location.type == UNW_SLT_MEMORY
                                 ? save_location.u.addr
                                 : walk->registers.saved_at[number]);
    }
    js_registers_replace(&walk->registers, &caller);
}

static void *cached_rule(const struct js_cfi *cfi, const struct js_walk *walk)
{
    return g_hash_table_lookup(cfi->rules, js_key(js_walk_address(walk)));
}

static int cache_rule(void *context, void *rule, size_t size, unw_word_t start, unw_word_t end)
{
    const struct js_cfi *cfi = context;
    uint64_t pc = js_walk_address(cfi->walk);
    if (pc < start || pc >= end)
        return 0;
    constexpr int MAX_RULES = 1 << 13; /* a long profile meets nearly every instruction */
    if (g_hash_table_size(cfi->rules) == MAX_RULES)
        g_hash_table_remove_all(cfi->rules);
    g_hash_table_insert(cfi->rules, js_key(pc), g_memdup2(rule, size));
    return -UNW_ESTOPUNWIND;
}

/* Applies the rule for the current pc, and caches it. The result is that of unw_step(). */
static int apply_rule(struct js_cfi *cfi, unw_cursor_t *cursor)
{
    int result = cached_rule(cfi, cfi->walk) ? 0 : unw_reg_states_iterate(cursor, cache_rule, cfi);
    void *rule = cached_rule(cfi, cfi->walk);
    if (!rule)
        return result < 0 ? result : -UNW_ENOINFO;
    unw_word_t caller = 0;
    result = unw_apply_reg_state(cursor, rule);
    return result < 0 ? result : unw_get_reg(cursor, UNW_REG_IP, &caller) == 0 && caller;
}

/*
 * A thread that was left in a system call has only a known pc and stack pointer. If its unwind rule
 * needs the frame pointer, the function's prologue tells how far above sp that must be.
 */
static bool recover_frame_pointer(struct js_cfi *cfi, struct js_walk *walk)
{
    const struct js_memory *memory = &cfi->stack->memory;
    unw_proc_info_t info;
    int64_t offset;
    uint64_t return_address;
    js_error_clear(&cfi->read_failure);
    if (js_registers_has(&walk->registers, JS_FP) ||
        find_proc_info(cfi->space, js_walk_address(walk), &info, false, cfi) < 0 ||
        !JS_DECODE(cfi->target, frame_pointer_offset, info.start_ip, info.end_ip, &offset))
        return false;
    uint64_t fp = walk->registers.value[JS_SP] + offset;
    if (!memory->read(memory->context, fp + JS_WORD, &return_address, sizeof return_address) ||
        !JS_DECODE(cfi->target, follows_call, return_address))
        return false;
    js_registers_set(&walk->registers, JS_FP, fp);
    return true;
}

static void drop_stale_rules(struct js_cfi *cfi)
{
    if (cfi->module_drops != cfi->target->module_drops) {
        cfi->module_drops = cfi->target->module_drops;
        g_hash_table_remove_all(cfi->rules);
        g_ptr_array_set_size(cfi->debug_frames, 0);
    }
}

bool js_cfi_has_cached_rule(struct js_cfi *cfi, const struct js_walk *walk)
{
    drop_stale_rules(cfi);
    return cached_rule(cfi, walk);
}

enum js_cfi_result js_cfi_step(struct js_cfi *cfi, struct js_walk *walk, js_error **error)
{
    /* libunwind-generic knows only the CPU that it was built for. */
    if (cfi->target->arch != js_host_arch()) {
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "its unwind table is for another CPU");
        return JS_CFI_NO_TABLE;
    }
    drop_stale_rules(cfi);
    cfi->walk = walk;
    cfi->stack = walk->thread->sample ?: cfi->target;
    cfi->lacks_unwind_info = false;
    cfi->reads = 0;
    unw_cursor_t cursor;
    int result = unw_init_remote(&cursor, cfi->space, cfi);
    if (result == 0)
        result = apply_rule(cfi, &cursor);
    if (result == -UNW_EBADREG && recover_frame_pointer(cfi, walk))
        return js_cfi_step(cfi, walk, error);
    if (result > 0)
        load_caller_registers(cfi->target->arch, &cursor, walk);
    g_autoptr(js_error) read_failure = g_steal_pointer(&cfi->read_failure);
    if (result >= 0)
        return result ? JS_CFI_STEPPED : JS_CFI_OUTERMOST;
    const char *cause = cfi->lacks_unwind_info ? "it has no unwind table" : unw_strerror(result);
    js_fail(error, JITSCOPE_ERROR_UNREADABLE, "%s", read_failure ? read_failure->message : cause);
    return cfi->lacks_unwind_info ? JS_CFI_NO_TABLE : JS_CFI_FAILED;
}
