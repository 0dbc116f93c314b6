#include "jet/block.h"

#include "base/cursor.h"

enum {
    EXTRA_OPERANDS = 2, /* that JET adds to the class file's max_stack */
    MAX_ARGUMENT_SLOTS = 255,
    /* Finding an instruction decodes all the code of its bytecode, so that size is limited. */
    MAX_CODE_PER_BYTECODE = 1 << 20,
    VECTOR_SPILL_SIZE = 8,
    SCRATCH_SIZE = 16,
    ALIGNMENT = 16
};

static uint32_t next_u32(struct js_cursor *cursor)
{
    return js_cursor_little(cursor, sizeof(uint32_t));
}

static bool fail_truncated(const struct js_cursor *cursor, const char *section, js_error **error)
{
    return js_corrupt(error, "the info block is cut short: its %zu bytes end inside its %s",
                      cursor->size, section);
}

static bool read_header(const struct jet_cpu *cpu, struct js_cursor *cursor,
                        struct jitscope_jet_block *block, js_error **error)
{
    uint32_t magic = js_cursor_little(cursor, cpu->word); /* and its padding */
    if (!cursor->overrun && magic != JET_MAGIC)
        return js_corrupt(error, "it is not a JET info block: it starts with 0x%08x", magic);
    block->code_start = js_cursor_little(cursor, cpu->word);
    block->code_len = next_u32(cursor);
    block->bc_size = next_u32(cursor);
    block->num_locals = next_u32(cursor);
    block->max_stack = next_u32(cursor);
    block->in_slots = next_u32(cursor);
    block->flags = next_u32(cursor);
    uint64_t saved = js_cursor_little(cursor, cpu->word);
    block->saved_regs = saved;
    block->warmup_len = next_u32(cursor);
    block->params = next_u32(cursor);
    if (cursor->overrun)
        return fail_truncated(cursor, "header", error);
    return !(saved & ~(uint64_t)cpu->callee_saved) ||
           jet_inconsistent(error, "its saved registers, 0x%" PRIx64 ", are not all callee-saved",
                            saved);
}

static bool check_header(const struct jet_cpu *cpu, const struct jitscope_jet_block *block,
                         js_error **error)
{
    uint64_t last_address = cpu->word == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
    if (!block->code_start || !block->code_len ||
        block->code_len > last_address - block->code_start)
        return jet_inconsistent(error, "it has %u bytes of code at 0x%" PRIx64, block->code_len,
                                block->code_start);
    if (!block->bc_size || block->bc_size > UINT16_MAX)
        return jet_inconsistent(error, "it has %u bytes of bytecode", block->bc_size);
    if (block->num_locals > UINT16_MAX || block->in_slots > block->num_locals ||
        block->in_slots > MAX_ARGUMENT_SLOTS)
        return jet_inconsistent(error, "it has %u locals, and %u slots of arguments",
                                block->num_locals, block->in_slots);
    if (block->max_stack < EXTRA_OPERANDS || block->max_stack > UINT16_MAX + EXTRA_OPERANDS)
        return jet_inconsistent(error, "it has room for %u operands", block->max_stack);
    if (block->warmup_len >= block->code_len)
        return jet_inconsistent(error, "its warm-up has %u of its %u bytes of code",
                                block->warmup_len, block->code_len);
    if (block->warmup_len ? !(block->saved_regs & JET_BIT(cpu->bp)) : block->saved_regs)
        return jet_inconsistent(error, "its warm-up of %u bytes saves the registers 0x%x",
                                block->warmup_len, block->saved_regs);
    return true;
}

static bool check_code_per_bytecode(const jitscope_jet_method *method, js_error **error)
{
    uint64_t start = method->block.code_start;
    for (uint32_t bci = 0; bci <= method->block.bc_size; bci++) {
        uint64_t end = bci < method->block.bc_size ? method->addresses[bci] : jet_code_end(method);
        if (end - start > MAX_CODE_PER_BYTECODE)
            return jet_inconsistent(error,
                                    "its prologue or one bytecode has more than %d bytes of code",
                                    MAX_CODE_PER_BYTECODE);
        start = end;
    }
    return true;
}

static bool read_addresses(jitscope_jet_method *method, struct js_cursor *cursor, js_error **error)
{
    const struct jitscope_jet_block *block = &method->block;
    if (js_cursor_left(cursor) / method->cpu->word < block->bc_size)
        return fail_truncated(cursor, "address table", error);
    method->addresses = g_new0(uint64_t, block->bc_size);
    uint64_t lowest = block->code_start + block->warmup_len + !jet_is_frameless(method);
    for (uint32_t bci = 0; bci < block->bc_size; bci++) {
        uint64_t address = js_cursor_little(cursor, method->cpu->word);
        if (address < lowest || address > jet_code_end(method))
            return jet_inconsistent(
                error, "bytecode %u is at 0x%" PRIx64 ", not between 0x%" PRIx64 " and 0x%" PRIx64,
                bci, address, lowest, jet_code_end(method));
        lowest = method->addresses[bci] = address;
    }
    return check_code_per_bytecode(method, error);
}

static bool read_counters(jitscope_jet_method *method, struct js_cursor *cursor, js_error **error)
{
    struct jitscope_jet_block *block = &method->block;
    block->counter_count = next_u32(cursor);
    if (cursor->overrun || js_cursor_left(cursor) / sizeof(uint32_t) < block->counter_count)
        return fail_truncated(cursor, "list of counters", error);
    method->counters = g_new(uint32_t, block->counter_count);
    for (uint32_t i = 0; i < block->counter_count; i++) {
        uint32_t entry = method->counters[i] = next_u32(cursor);
        uint32_t offset = jet_counter_offset(entry);
        if (!jet_counter_size(entry) || offset < JET_COUNTER_LOAD_SIZE ||
            offset < method->addresses[0] - block->code_start ||
            offset + jet_counter_size(entry) > block->code_len)
            return jet_inconsistent(error, "counter %u has %u bytes at offset %u, outside the body",
                                    i, jet_counter_size(entry), offset);
    }
    return !js_cursor_left(cursor) ||
           jet_inconsistent(error, "%zu bytes follow its end", js_cursor_left(cursor));
}

static void lay_out_frame(const struct jet_cpu *cpu, struct jitscope_jet_block *block)
{
    int32_t word = cpu->word;
    int32_t spill_size = word * (int32_t)(cpu->general_count - 1) +
                         VECTOR_SPILL_SIZE * (int32_t)(cpu->register_count - cpu->general_count);
    block->spill = -spill_size;
    block->this_copy = block->spill - word;
    block->gc_regs = block->jvmti_spill = block->this_copy - SCRATCH_SIZE - word - spill_size;
    block->gc_depth = block->gc_regs - (int32_t)sizeof(uint32_t);
    block->gc_locals = block->gc_depth - jet_map_size(block->num_locals);
    block->gc_args = block->gc_locals - jet_map_size(block->in_slots);
    block->gc_stack = block->gc_args - jet_map_size(block->max_stack);
    block->local0 = block->gc_stack - (int32_t)block->num_locals * word;
    block->stack0 = block->local0 - word;
    int32_t used = ((int32_t)block->max_stack + 1) * word - block->local0;
    block->size = (used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

int32_t jet_min_frame_size(const struct jet_cpu *cpu)
{
    struct jitscope_jet_block block = {.max_stack = EXTRA_OPERANDS};
    lay_out_frame(cpu, &block);
    return block.size;
}

bool jet_parse_block(jitscope_jet_method *method, const void *bytes, size_t size, js_error **error)
{
    struct js_cursor cursor = {.bytes = bytes, .size = size};
    if (!read_header(method->cpu, &cursor, &method->block, error) ||
        !check_header(method->cpu, &method->block, error))
        return false;
    lay_out_frame(method->cpu, &method->block);
    return read_addresses(method, &cursor, error) && read_counters(method, &cursor, error);
}
