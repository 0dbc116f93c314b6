#include "arch/instruction.h"

#include "arch/decode_x86.h"

enum { PAGE = 4096, LONGEST_CALL = 8 };

bool x86_decode(const struct js_memory *memory, uint64_t pc, struct x86_instruction *instruction)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = sizeof bytes;
    if (!memory->read(memory->context, pc, bytes, size)) {
        size = PAGE - pc % PAGE;
        if (size > sizeof bytes || !memory->read(memory->context, pc, bytes, size))
            return false;
    }
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->decoded,
                                             instruction->operands)))
        return false;
    instruction->address = pc;
    instruction->next = pc + instruction->decoded.length;
    return true;
}

int x86_register(ZydisRegister reg)
{
    static const int by_encoding[] = {X86_RAX, X86_RCX, X86_RDX, X86_RBX,
                                      X86_RSP, X86_RBP, X86_RSI, X86_RDI};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_RDI)
        return by_encoding[whole - ZYDIS_REGISTER_RAX];
    if (whole >= ZYDIS_REGISTER_R8 && whole <= ZYDIS_REGISTER_R15)
        return X86_R8 + (int)(whole - ZYDIS_REGISTER_R8);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return X86_XMM0 + (int)(whole - ZYDIS_REGISTER_ZMM0);
    return JS_NO_REGISTER;
}

uint64_t x86_direct_target(const struct x86_instruction *instruction)
{
    const ZydisDecodedOperand *target = &instruction->operands[0];
    if (instruction->decoded.operand_count == 0 || target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
        !target->imm.is_relative)
        return 0;
    return instruction->next + target->imm.value.u;
}

bool js_follows_call(const struct js_memory *memory, uint64_t pc)
{
    struct x86_instruction call;
    for (unsigned length = 2; length <= LONGEST_CALL; length++) {
        if (x86_decode(memory, pc - length, &call) &&
            call.decoded.mnemonic == ZYDIS_MNEMONIC_CALL && call.next == pc)
            return true;
    }
    return false;
}

uint64_t js_call_at(const struct js_memory *memory, uint64_t pc, uint64_t *target)
{
    struct x86_instruction call;
    bool is_call = x86_decode(memory, pc, &call) && call.decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
    *target = is_call ? x86_direct_target(&call) : 0;
    return is_call ? call.next : 0;
}

size_t js_immediate_at(const struct js_memory *memory, uint64_t pc, uint64_t *value)
{
    struct x86_instruction instruction;
    size_t size =
        x86_decode(memory, pc, &instruction) ? instruction.decoded.raw.imm[0].size / 8 : 0;
    *value = size ? instruction.decoded.raw.imm[0].value.u & (UINT64_MAX >> (64 - 8 * size)) : 0;
    return size;
}

uint64_t js_loop_start(const struct js_memory *memory, uint64_t pc)
{
    constexpr int MAX_INSTRUCTIONS = 6;
    struct x86_instruction instruction = {.next = pc};
    for (int i = 0; i < MAX_INSTRUCTIONS && x86_decode(memory, instruction.next, &instruction);
         i++) {
        uint64_t target = x86_direct_target(&instruction);
        if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_CALL)
            break;
        if (target && target <= pc)
            return target;
        if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_JMP ||
            instruction.decoded.mnemonic == ZYDIS_MNEMONIC_RET)
            break;
    }
    return 0;
}

bool js_may_jump_to(const struct js_memory *memory, uint64_t start, uint64_t end, uint64_t pc)
{
    struct x86_instruction instruction;
    bool in_step = false;
    for (uint64_t at = start; at < end; at = instruction.next) {
        if (!x86_decode(memory, at, &instruction))
            return true;
        in_step |= instruction.next == pc;
        uint64_t target = x86_direct_target(&instruction);
        if (target == pc || (!target && instruction.decoded.mnemonic == ZYDIS_MNEMONIC_JMP))
            return true;
    }
    return !in_step;
}

/* A switch's table follows its jump, and holds offsets from its own start. */
static uint64_t skip_jump_table(const struct js_memory *memory, uint64_t table, uint64_t start,
                                uint64_t end)
{
    uint64_t at = table;
    for (int32_t offset; at < end && memory->read(memory->context, at, &offset, sizeof offset) &&
                         table + offset - start < end - start;)
        at += sizeof offset;
    return at;
}

static uint64_t fixed_address(const struct x86_instruction *instruction)
{
    for (unsigned i = 0; i < instruction->decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
            return instruction->next + operand->mem.disp.value;
    }
    return 0;
}

struct sweep {
    const struct js_memory *memory;
    uint64_t start, end;
    uint64_t table; /* the last address that was taken */
    struct x86_instruction now;
};

static struct sweep begin_sweep(const struct js_memory *memory, uint64_t start, uint64_t end)
{
    return (struct sweep){memory, start, end, .now.next = start};
}

/* False at the end, and at bytes that are no instruction. */
static bool sweep_on(struct sweep *sweep)
{
    struct x86_instruction *now = &sweep->now;
    if (now->decoded.mnemonic == ZYDIS_MNEMONIC_LEA && fixed_address(now))
        sweep->table = fixed_address(now);
    if (now->decoded.mnemonic == ZYDIS_MNEMONIC_JMP && sweep->table - now->next < JS_WORD)
        now->next = skip_jump_table(sweep->memory, sweep->table, sweep->start, sweep->end);
    return now->next < sweep->end && x86_decode(sweep->memory, now->next, now);
}

bool js_may_build_frame(const struct js_memory *memory, uint64_t start, uint64_t end)
{
    struct sweep sweep = begin_sweep(memory, start, end);
    while (sweep_on(&sweep)) {
        for (unsigned i = 0; i < sweep.now.decoded.operand_count; i++) {
            const ZydisDecodedOperand *operand = &sweep.now.operands[i];
            if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                operand->reg.value == ZYDIS_REGISTER_RSP &&
                operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
                sweep.now.decoded.mnemonic != ZYDIS_MNEMONIC_RET)
                return true;
        }
    }
    return sweep.now.next < end;
}

bool js_prologue_stores_constant(const struct js_memory *memory, uint64_t pc, int64_t offset)
{
    constexpr int MAX_SIZE = 256;
    for (struct sweep sweep = begin_sweep(memory, pc, pc + MAX_SIZE);
         sweep_on(&sweep) && sweep.now.decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE;) {
        const ZydisDecodedOperand *to = &sweep.now.operands[0];
        if (sweep.now.decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
            to->type == ZYDIS_OPERAND_TYPE_MEMORY && to->mem.base == ZYDIS_REGISTER_RSP &&
            to->mem.disp.value == offset && to->size == 64 &&
            sweep.now.operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            sweep.now.operands[1].imm.value.s > offset)
            return true;
    }
    return false;
}

void js_list_instructions(const struct js_memory *memory, uint64_t start, uint64_t end, GArray *pcs)
{
    for (struct sweep sweep = begin_sweep(memory, start, end); sweep_on(&sweep);)
        g_array_append_val(pcs, sweep.now.address);
}

void js_list_fixed_loads(const struct js_memory *memory, uint64_t start, uint64_t end,
                         GArray *loads)
{
    for (struct sweep sweep = begin_sweep(memory, start, end); sweep_on(&sweep);) {
        struct js_fixed_load load = {sweep.now.address, fixed_address(&sweep.now)};
        if (load.address && sweep.now.decoded.mnemonic != ZYDIS_MNEMONIC_LEA)
            g_array_append_val(loads, load);
    }
}

bool js_loads_stack_pointer(const struct js_memory *memory, uint64_t pc, int base, int64_t *offset)
{
    struct x86_instruction load;
    if (!x86_decode(memory, pc, &load) || load.decoded.mnemonic != ZYDIS_MNEMONIC_MOV)
        return false;
    const ZydisDecodedOperand *to = &load.operands[0];
    const ZydisDecodedOperand *from = &load.operands[1];
    if (to->type != ZYDIS_OPERAND_TYPE_REGISTER || to->reg.value != ZYDIS_REGISTER_RSP ||
        from->type != ZYDIS_OPERAND_TYPE_MEMORY || x86_register(from->mem.base) != base)
        return false;
    *offset = from->mem.disp.value;
    return true;
}
