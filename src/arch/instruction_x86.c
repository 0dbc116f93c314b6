/* Answers the questions of arch/instruction.h for x86-64, with Zydis. */
#include <string.h>

#include "arch/decode_x86.h"

enum { PAGE = 4096, MAX_CALL_LENGTH = 8 };

/*
 * ONLY_FLOW saves time by decoding operands only for branches, and for an lea, which may load the
 * address of a jump table.
 */
static bool decode(const struct js_memory *memory, uint64_t pc, bool only_flow,
                   struct x86_instruction *instruction)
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
    ZydisDecoderContext context;
    ZydisDecodedInstruction *decoded = &instruction->decoded;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, decoded)))
        return false;
    if (only_flow && decoded->mnemonic != ZYDIS_MNEMONIC_LEA &&
        decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NONE)
        decoded->operand_count = decoded->operand_count_visible = 0;
    else
        memset(instruction->operands, 0, sizeof instruction->operands);
    if (decoded->operand_count &&
        !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, decoded, instruction->operands,
                                                 decoded->operand_count)))
        return false;
    instruction->address = pc;
    instruction->next = pc + instruction->decoded.length;
    return true;
}

bool x86_decode(const struct js_memory *memory, uint64_t pc, struct x86_instruction *instruction)
{
    return decode(memory, pc, false, instruction);
}

int x86_register(ZydisRegister reg)
{
    static const int by_encoding[] = {X86_RAX, X86_RCX, X86_RDX, X86_RBX,
                                      X86_RSP, X86_RBP, X86_RSI, X86_RDI};
    ZydisRegister enclosing = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (enclosing >= ZYDIS_REGISTER_RAX && enclosing <= ZYDIS_REGISTER_RDI)
        return by_encoding[enclosing - ZYDIS_REGISTER_RAX];
    if (enclosing >= ZYDIS_REGISTER_R8 && enclosing <= ZYDIS_REGISTER_R15)
        return X86_R8 + (int)(enclosing - ZYDIS_REGISTER_R8);
    if (enclosing >= ZYDIS_REGISTER_ZMM0 && enclosing <= ZYDIS_REGISTER_ZMM31)
        return X86_XMM0 + (int)(enclosing - ZYDIS_REGISTER_ZMM0);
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

static bool follows_call(const struct js_memory *memory, uint64_t pc)
{
    struct x86_instruction call;
    for (unsigned length = 2; length <= MAX_CALL_LENGTH; length++) {
        if (x86_decode(memory, pc - length, &call) &&
            call.decoded.mnemonic == ZYDIS_MNEMONIC_CALL && call.next == pc)
            return true;
    }
    return false;
}

static uint64_t call_at(const struct js_memory *memory, uint64_t pc, uint64_t *target)
{
    struct x86_instruction call;
    bool is_call = x86_decode(memory, pc, &call) && call.decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
    *target = is_call ? x86_direct_target(&call) : 0;
    return is_call ? call.next : 0;
}

static size_t immediate_at(const struct js_memory *memory, uint64_t pc, uint64_t *value)
{
    struct x86_instruction instruction;
    size_t size =
        x86_decode(memory, pc, &instruction) ? instruction.decoded.raw.imm[0].size / 8 : 0;
    *value = size ? instruction.decoded.raw.imm[0].value.u & (UINT64_MAX >> (64 - 8 * size)) : 0;
    return size;
}

static bool may_jump_to(const struct js_memory *memory, uint64_t start, uint64_t end, uint64_t pc)
{
    struct x86_instruction instruction;
    bool is_boundary = false;
    for (uint64_t at = start; at < end; at = instruction.next) {
        if (!decode(memory, at, true, &instruction))
            return true;
        is_boundary |= instruction.next == pc;
        uint64_t target = x86_direct_target(&instruction);
        if (target == pc || (!target && instruction.decoded.mnemonic == ZYDIS_MNEMONIC_JMP))
            return true;
    }
    return !is_boundary;
}

/*
 * Returns the end of a jump table that is embedded in the code [START, END). Its entries are 32-bit
 * offsets from TABLE, so it ends at the first one that points outside the code.
 */
static uint64_t skip_jump_table(const struct js_memory *memory, uint64_t table, uint64_t start,
                                uint64_t end)
{
    uint64_t at = table;
    for (int32_t offset; at < end && memory->read(memory->context, at, &offset, sizeof offset) &&
                         table + offset - start < end - start;)
        at += sizeof offset;
    return at;
}

static uint64_t rip_relative_address(const struct x86_instruction *instruction)
{
    for (unsigned i = 0; i < instruction->decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
            return instruction->next + operand->mem.disp.value;
    }
    return 0;
}

/* A linear sweep decodes [START, END) in address order, and skips embedded jump tables. */
struct sweep {
    const struct js_memory *memory;
    uint64_t start, end;
    uint64_t table; /* the address that the latest rip-relative lea loaded */
    bool only_flow;
    struct x86_instruction current;
};

static struct sweep begin_sweep(const struct js_memory *memory, uint64_t start, uint64_t end)
{
    return (struct sweep){memory, start, end, .current.next = start};
}

/* Decodes the next instruction. Returns false at the end, or at bytes that do not decode. */
static bool sweep_next(struct sweep *sweep)
{
    struct x86_instruction *current = &sweep->current;
    if (current->decoded.mnemonic == ZYDIS_MNEMONIC_LEA && rip_relative_address(current))
        sweep->table = rip_relative_address(current);
    if (current->decoded.mnemonic == ZYDIS_MNEMONIC_JMP && sweep->table - current->next < JS_WORD)
        current->next = skip_jump_table(sweep->memory, sweep->table, sweep->start, sweep->end);
    return current->next < sweep->end &&
           decode(sweep->memory, current->next, sweep->only_flow, current);
}

static bool may_build_frame(const struct js_memory *memory, uint64_t start, uint64_t end)
{
    struct sweep sweep = begin_sweep(memory, start, end);
    while (sweep_next(&sweep)) {
        for (unsigned i = 0; i < sweep.current.decoded.operand_count; i++) {
            const ZydisDecodedOperand *operand = &sweep.current.operands[i];
            if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                operand->reg.value == ZYDIS_REGISTER_RSP &&
                operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
                sweep.current.decoded.mnemonic != ZYDIS_MNEMONIC_RET)
                return true;
        }
    }
    return sweep.current.next < end;
}

static bool prologue_stores_constant(const struct js_memory *memory, uint64_t pc, int64_t offset)
{
    constexpr int MAX_SIZE = 256;
    for (struct sweep sweep = begin_sweep(memory, pc, pc + MAX_SIZE);
         sweep_next(&sweep) && sweep.current.decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE;) {
        const ZydisDecodedOperand *to = &sweep.current.operands[0];
        if (sweep.current.decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
            to->type == ZYDIS_OPERAND_TYPE_MEMORY && to->mem.base == ZYDIS_REGISTER_RSP &&
            to->mem.disp.value == offset && to->size == 64 &&
            sweep.current.operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            sweep.current.operands[1].imm.value.s > offset)
            return true;
    }
    return false;
}

static void list_instructions(const struct js_memory *memory, uint64_t start, uint64_t end,
                              GArray *pcs)
{
    for (struct sweep sweep = begin_sweep(memory, start, end); sweep_next(&sweep);)
        g_array_append_val(pcs, sweep.current.address);
}

static void list_pc_relative_loads(const struct js_memory *memory, uint64_t start, uint64_t end,
                                   GArray *loads)
{
    for (struct sweep sweep = begin_sweep(memory, start, end); sweep_next(&sweep);) {
        struct js_pc_relative_load load = {sweep.current.address,
                                           rip_relative_address(&sweep.current)};
        if (load.address && sweep.current.decoded.mnemonic != ZYDIS_MNEMONIC_LEA)
            g_array_append_val(loads, load);
    }
}

static bool loads_stack_pointer(const struct js_memory *memory, uint64_t pc, int base,
                                int64_t *offset)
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

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister reg)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg;
}

static bool stores_stack_pointer(const struct js_memory *memory, uint64_t start, uint64_t end,
                                 int base, int64_t *offset)
{
    for (struct sweep sweep = begin_sweep(memory, start, end); sweep_next(&sweep);) {
        const ZydisDecodedOperand *to = &sweep.current.operands[0];
        if (sweep.current.decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
            to->type == ZYDIS_OPERAND_TYPE_MEMORY && x86_register(to->mem.base) == base &&
            is_register(&sweep.current.operands[1], ZYDIS_REGISTER_RSP)) {
            *offset = to->mem.disp.value;
            return true;
        }
    }
    return false;
}

/* Returns the bytes by which INSTRUCTION lowers the stack pointer, or -1 if that varies. */
static int64_t stack_growth(const struct x86_instruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    const ZydisDecodedOperand *amount = &instruction->operands[1];
    if (mnemonic == ZYDIS_MNEMONIC_PUSH)
        return JS_WORD;
    if (!instruction->decoded.operand_count_visible ||
        !is_register(&instruction->operands[0], ZYDIS_REGISTER_RSP))
        return 0;
    if (mnemonic == ZYDIS_MNEMONIC_ADD && amount->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return MAX(-amount->imm.value.s, 0);
    if (mnemonic == ZYDIS_MNEMONIC_SUB && amount->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return MAX(amount->imm.value.s, 0);
    return mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_AND ? -1 : 0;
}

static bool sets_frame_pointer(const struct x86_instruction *instruction)
{
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
           is_register(&instruction->operands[0], ZYDIS_REGISTER_RBP) &&
           is_register(&instruction->operands[1], ZYDIS_REGISTER_RSP);
}

static bool unwind_by_frame_pointer(const struct js_memory *memory, uint64_t start,
                                    struct js_registers *registers)
{
    struct x86_instruction push, move;
    if (!x86_decode(memory, start, &push) ||
        (push.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64 &&
         !x86_decode(memory, push.next, &push)) ||
        push.decoded.mnemonic != ZYDIS_MNEMONIC_PUSH ||
        !is_register(&push.operands[0], ZYDIS_REGISTER_RBP) ||
        !x86_decode(memory, push.next, &move) || !sets_frame_pointer(&move))
        return false;
    uint64_t pc = registers->value[JS_PC];
    if (pc < push.next)
        return js_arch_x86.unwind_fresh_call(&(struct js_lookahead){.memory = memory}, registers);
    int base = pc < move.next ? JS_SP : JS_FP;
    uint64_t frame = registers->value[base];
    uint64_t callers_frame;
    if (!js_registers_has(registers, base) || frame < registers->value[JS_SP] ||
        !memory->read(memory->context, frame, &callers_frame, sizeof callers_frame))
        return false;
    registers->known = 0; /* where the function saves other registers is unknown */
    js_registers_restore(registers, JS_FP, callers_frame, frame);
    js_registers_set(registers, JS_SP, frame + JS_WORD);
    return js_arch_x86.unwind_fresh_call(&(struct js_lookahead){.memory = memory}, registers);
}

static bool frame_pointer_offset(const struct js_memory *memory, uint64_t start, uint64_t end,
                                 int64_t *offset)
{
    enum { BEFORE_FRAME, PROLOGUE, BODY } phase = BEFORE_FRAME;
    *offset = 0;
    struct sweep sweep = begin_sweep(memory, start, end);
    while (sweep_next(&sweep)) {
        const struct x86_instruction *current = &sweep.current;
        int64_t growth = phase == BEFORE_FRAME ? 0 : stack_growth(current);
        if (growth < 0 || (growth && phase == BODY))
            return false;
        *offset += growth;
        if (phase == PROLOGUE && current->decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
            phase = BODY;
        else if (phase == BEFORE_FRAME && sets_frame_pointer(current))
            phase = PROLOGUE;
    }
    return phase == BODY && sweep.current.next >= end;
}

static bool list_branches(const struct js_memory *memory, uint64_t start, uint64_t end,
                          GArray *branches)
{
    struct sweep sweep = begin_sweep(memory, start, end);
    sweep.only_flow = true;
    while (sweep_next(&sweep)) {
        const ZydisDecodedInstruction *decoded = &sweep.current.decoded;
        struct js_branch branch = {JS_HALT, sweep.current.address, sweep.current.next,
                                   x86_direct_target(&sweep.current)};
        if (decoded->meta.category == ZYDIS_CATEGORY_CALL)
            branch.kind = JS_CALL;
        else if (decoded->meta.category == ZYDIS_CATEGORY_COND_BR)
            branch.kind = JS_CONDITIONAL_JUMP;
        else if (decoded->meta.category == ZYDIS_CATEGORY_UNCOND_BR)
            branch.kind = JS_JUMP;
        else if (decoded->meta.category == ZYDIS_CATEGORY_RET)
            branch.kind = JS_RETURN;
        else if (decoded->mnemonic != ZYDIS_MNEMONIC_HLT && decoded->mnemonic != ZYDIS_MNEMONIC_UD2)
            continue;
        g_array_append_val(branches, branch);
    }
    return sweep.current.next >= end;
}

const struct js_instruction_ops x86_instructions = {
    .follows_call = follows_call,
    .call_at = call_at,
    .immediate_at = immediate_at,
    .may_jump_to = may_jump_to,
    .may_build_frame = may_build_frame,
    .prologue_stores_constant = prologue_stores_constant,
    .list_instructions = list_instructions,
    .list_pc_relative_loads = list_pc_relative_loads,
    .loads_stack_pointer = loads_stack_pointer,
    .stores_stack_pointer = stores_stack_pointer,
    .frame_pointer_offset = frame_pointer_offset,
    .unwind_by_frame_pointer = unwind_by_frame_pointer,
    .list_branches = list_branches,
};
