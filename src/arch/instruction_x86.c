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
