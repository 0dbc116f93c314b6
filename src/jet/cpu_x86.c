/* Implements cpu.h for x86-64 and IA-32. */
#include "jet/cpu.h"

#include <Zydis/Zydis.h>
#include <glib.h>

enum { RBX = 1, RCX, RDX, RSI, RDI, R8, R9, R12 = 10, R13, R14, R15, RBP, RSP, XMM };
enum { EBX = 1, ESI = 4, EDI, EBP, ESP, XMM32 };

static const char *const x86_64_names[] = {
    "rax",  "rbx",  "rcx",  "rdx",  "rsi",   "rdi",   "r8",    "r9",    "r10",   "r11",  "r12",
    "r13",  "r14",  "r15",  "rbp",  "rsp",   "xmm0",  "xmm1",  "xmm2",  "xmm3",  "xmm4", "xmm5",
    "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"};

static const char *const ia32_names[] = {"eax",  "ebx",  "ecx",  "edx",  "esi",  "edi",
                                         "ebp",  "esp",  "xmm0", "xmm1", "xmm2", "xmm3",
                                         "xmm4", "xmm5", "xmm6", "xmm7"};

static const struct jet_cpu cpus[] = {
    [JITSCOPE_JET_X86_64] =
        {
            .word = 8,
            .general_count = XMM,
            .register_count = G_N_ELEMENTS(x86_64_names),
            .sp = RSP,
            .bp = RBP,
            .names = x86_64_names,
            .callee_saved = JET_BIT(RBX) | JET_BIT(R12) | JET_BIT(R13) | JET_BIT(R14) |
                            JET_BIT(R15) | JET_BIT(RBP),
            .integer_homes = {5, {RBX, R12, R13, R14, R15}},
            .float_homes = {7,
                            {XMM + 9, XMM + 10, XMM + 11, XMM + 12, XMM + 13, XMM + 14, XMM + 15}},
            .integer_arguments = {6, {RDI, RSI, RDX, RCX, R8, R9}},
            .float_arguments = {8,
                                {XMM, XMM + 1, XMM + 2, XMM + 3, XMM + 4, XMM + 5, XMM + 6,
                                 XMM + 7}},
        },
    [JITSCOPE_JET_IA32] =
        {
            .word = 4,
            .general_count = XMM32,
            .register_count = G_N_ELEMENTS(ia32_names),
            .sp = ESP,
            .bp = EBP,
            .names = ia32_names,
            .callee_saved = JET_BIT(EBX) | JET_BIT(ESI) | JET_BIT(EDI) | JET_BIT(EBP),
            .integer_homes = {3, {EBX, ESI, EDI}},
            .float_homes = {5, {XMM32 + 3, XMM32 + 4, XMM32 + 5, XMM32 + 6, XMM32 + 7}},
            .pushes_arguments_in_order = true,
        },
};

const enum jitscope_jet_cpu jet_target_cpu = JITSCOPE_JET_X86_64;

const struct jet_cpu *jet_cpu(enum jitscope_jet_cpu cpu)
{
    return (size_t)cpu < G_N_ELEMENTS(cpus) ? &cpus[cpu] : nullptr;
}

const char *jitscope_jet_register_name(enum jitscope_jet_cpu cpu, unsigned number)
{
    return jet_cpu(cpu) && number < cpus[cpu].register_count ? cpus[cpu].names[number] : nullptr;
}

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(const struct jet_cpu *cpu, const uint8_t *bytes, size_t size,
                   struct decoded *decoded)
{
    ZydisDecoder decoder;
    if (cpu->word == 8)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded->instruction, decoded->operands));
}

static bool writes_sp(const struct decoded *decoded)
{
    for (unsigned i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) ==
                ZYDIS_REGISTER_RSP)
            return true;
    }
    return false;
}

/* Returns 0 unless the instruction moves the stack pointer by a constant. */
static int64_t stack_growth(const struct jet_cpu *cpu, const struct decoded *decoded)
{
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    const ZydisDecodedOperand *amount = &decoded->operands[1];
    if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP)
        return mnemonic == ZYDIS_MNEMONIC_PUSH ? cpu->word : -cpu->word;
    if ((mnemonic != ZYDIS_MNEMONIC_SUB && mnemonic != ZYDIS_MNEMONIC_ADD) ||
        amount->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return 0;
    return mnemonic == ZYDIS_MNEMONIC_SUB ? amount->imm.value.s : -amount->imm.value.s;
}

static int64_t frame_load_offset(const struct decoded *decoded)
{
    const ZydisDecodedOperand *from = &decoded->operands[1];
    bool is_load = decoded->instruction.meta.category == ZYDIS_CATEGORY_DATAXFER &&
                   from->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                   (from->mem.base == ZYDIS_REGISTER_RBP || from->mem.base == ZYDIS_REGISTER_EBP);
    return is_load ? from->mem.disp.value : 0;
}

bool jet_cpu_decode(const struct jet_cpu *cpu, const uint8_t *bytes, size_t size, uint64_t pc,
                    struct jet_instruction *instruction)
{
    struct decoded decoded;
    if (!decode(cpu, bytes, size, &decoded))
        return false;
    *instruction = (struct jet_instruction){.next = pc + decoded.instruction.length};
    ZydisInstructionCategory category = decoded.instruction.meta.category;
    if (category == ZYDIS_CATEGORY_CALL) {
        instruction->kind = JET_CALL;
    } else if (category == ZYDIS_CATEGORY_RET) {
        instruction->kind = JET_RETURN;
    } else if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR) {
        instruction->kind = JET_BRANCH;
        if (decoded.instruction.raw.imm[0].is_relative)
            instruction->target = instruction->next + decoded.operands[0].imm.value.u;
    } else if (writes_sp(&decoded)) {
        instruction->growth = stack_growth(cpu, &decoded);
        instruction->kind = instruction->growth ? JET_GROWS_STACK : JET_SETS_SP;
    } else {
        instruction->source = frame_load_offset(&decoded);
    }
    return true;
}

/* On x86-64, the instruction before the counter loads the count's address. */
static uint64_t count_address(const struct jet_cpu *cpu, const uint8_t *preceding,
                              const ZydisDecodedOperandMem *count)
{
    if (count->base == ZYDIS_REGISTER_NONE)
        return (uint32_t)count->disp.value;
    struct decoded load;
    bool is_load = decode(cpu, preceding, JET_COUNTER_LOAD_SIZE, &load) &&
                   load.instruction.length == JET_COUNTER_LOAD_SIZE &&
                   load.instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
                   load.operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                   load.operands[0].reg.value == count->base &&
                   load.operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    return is_load ? load.operands[1].imm.value.u + count->disp.value : 0;
}

bool jet_cpu_read_counter(const struct jet_cpu *cpu, const uint8_t *bytes,
                          struct jitscope_jet_counter *counter)
{
    enum { SHORT_JUMP = 0xEB, SHORT_JUMP_SIZE = 2 };
    const uint8_t *code = bytes + JET_COUNTER_LOAD_SIZE;
    unsigned no_ops = 0;
    while (no_ops < counter->size && code[no_ops] == JET_NO_OP)
        no_ops++;
    counter->count_address = 0;
    counter->state = JITSCOPE_JET_PATCHED;
    if (no_ops == counter->size)
        return true;

    /* To patch atomically, the VM first writes a jump over the counter at an even address. */
    unsigned even = counter->address % 2;
    counter->state = JITSCOPE_JET_BEING_PATCHED;
    if (no_ops == even && even + SHORT_JUMP_SIZE <= counter->size && code[even] == SHORT_JUMP)
        return true;

    struct decoded add;
    counter->state = JITSCOPE_JET_COUNTING;
    if (!decode(cpu, code + no_ops, counter->size - no_ops, &add) ||
        add.instruction.length != counter->size - no_ops ||
        add.instruction.mnemonic != ZYDIS_MNEMONIC_ADD ||
        add.operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY ||
        add.operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE || add.operands[1].imm.value.u != 1)
        return false;
    counter->count_address = count_address(cpu, bytes, &add.operands[0].mem);
    /* An increment at an unknown address belongs to the Java program, and is not a counter. */
    return counter->count_address;
}
