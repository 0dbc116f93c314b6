#include "arch/registers.h"

#include <asm/perf_regs.h>
#include <glib.h>
#include <string.h>
#include <sys/ucontext.h>
#include <sys/user.h>

#define GENERAL(name, slot) G_STRINGIFY(name), offsetof(struct user_regs_struct, name), slot

static const struct {
    const char *name;
    size_t note_offset;
    int context_slot;
} general[JS_FIRST_VECTOR] = {
    {GENERAL(rax, REG_RAX)}, {GENERAL(rdx, REG_RDX)}, {GENERAL(rcx, REG_RCX)},
    {GENERAL(rbx, REG_RBX)}, {GENERAL(rsi, REG_RSI)}, {GENERAL(rdi, REG_RDI)},
    {GENERAL(rbp, REG_RBP)}, {GENERAL(rsp, REG_RSP)}, {GENERAL(r8, REG_R8)},
    {GENERAL(r9, REG_R9)},   {GENERAL(r10, REG_R10)}, {GENERAL(r11, REG_R11)},
    {GENERAL(r12, REG_R12)}, {GENERAL(r13, REG_R13)}, {GENERAL(r14, REG_R14)},
    {GENERAL(r15, REG_R15)}, {GENERAL(rip, REG_RIP)}, {GENERAL(fs_base, -1)},
};

static const char *const vector_names[] = {
    "xmm0",  "xmm1",  "xmm2",  "xmm3",  "xmm4",  "xmm5",  "xmm6",  "xmm7",
    "xmm8",  "xmm9",  "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
    "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23",
    "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31",
};

enum { LEGACY_VECTORS = 16, FXSAVE_VECTORS = 160 };

const char *jitscope_register_name(unsigned number)
{
    if (number >= JS_REGISTER_COUNT)
        return nullptr;
    return number < JS_FIRST_VECTOR ? general[number].name : vector_names[number - JS_FIRST_VECTOR];
}

bool jitscope_register_is_vector(unsigned number)
{
    return number >= JS_FIRST_VECTOR;
}

unsigned jitscope_pc_register(void)
{
    return JS_PC;
}

unsigned jitscope_sp_register(void)
{
    return JS_SP;
}

unsigned jitscope_argument_register(void)
{
    return JS_FIRST_ARGUMENT;
}

int js_register_by_name(const char *name)
{
    for (int number = 0; number < JS_REGISTER_COUNT; number++) {
        if (strcmp(name, jitscope_register_name(number)) == 0)
            return number;
    }
    return JS_NO_REGISTER;
}

int js_register_dwarf_number(int number)
{
    enum { DWARF_XMM0 = 17 };
    if (number <= X86_RIP)
        return number;
    int vector = number - X86_XMM0;
    return vector >= 0 && vector < LEGACY_VECTORS ? DWARF_XMM0 + vector : JS_NO_REGISTER;
}

static uint64_t word_at(const void *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, (const char *)bytes + offset, sizeof word);
    return word;
}

void js_registers_from_general_note(struct js_registers *registers, const void *note)
{
    registers->known = 0;
    for (int number = 0; number < JS_FIRST_VECTOR; number++)
        js_registers_set(registers, number, word_at(note, general[number].note_offset));
}

long js_general_note_syscall(const void *note)
{
    return MAX((long)word_at(note, offsetof(struct user_regs_struct, orig_rax)), -1);
}

/* xmm16 and up stay unknown: their place differs by CPU maker, and a core does not name it. */
void js_registers_from_vector_note(struct js_registers *registers, const void *note)
{
    for (size_t i = 0; i < LEGACY_VECTORS; i++)
        js_registers_set(registers, X86_XMM0 + (int)i, word_at(note, FXSAVE_VECTORS + 16 * i));
}

/* The kernel's order. Its numbers skip from the pc to r8. */
static const int perf_order[] = {X86_RAX, X86_RBX, X86_RCX, X86_RDX, X86_RSI, X86_RDI,
                                 X86_RBP, X86_RSP, X86_RIP, X86_R8,  X86_R9,  X86_R10,
                                 X86_R11, X86_R12, X86_R13, X86_R14, X86_R15};

uint64_t js_perf_register_mask(void)
{
    return (JS_BIT(PERF_REG_X86_IP + 1) - 1) |
           (JS_BIT(PERF_REG_X86_R15 + 1) - JS_BIT(PERF_REG_X86_R8));
}

const uint64_t *js_registers_from_perf(uint64_t *values, const uint64_t *sample)
{
    for (size_t i = 0; i < G_N_ELEMENTS(perf_order); i++)
        values[perf_order[i]] = *sample++;
    return sample;
}

bool js_siginfo_of_frame(const struct js_memory *memory, uint64_t sp, siginfo_t *info)
{
    constexpr int KERNEL_CONTEXT_SIZE = 304;
    return memory->read(memory->context, sp + KERNEL_CONTEXT_SIZE, info, sizeof *info);
}

bool js_unwind_signal_frame(const struct js_memory *memory, struct js_registers *registers)
{
    static const uint8_t sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    enum { SYSCALL_OFFSET = 7 };
    uint8_t code[sizeof sigreturn];
    uint64_t pc = registers->value[JS_PC];
    bool found = false;
    for (uint64_t back = 0; back <= SYSCALL_OFFSET && !found; back += SYSCALL_OFFSET)
        found = memory->read(memory->context, pc - back, code, sizeof code) &&
                memcmp(code, sigreturn, sizeof code) == 0;

    mcontext_t context;
    uint64_t address = registers->value[JS_SP] + offsetof(ucontext_t, uc_mcontext);
    if (!found || !memory->read(memory->context, address, &context, sizeof context))
        return false;

    registers->known = 0;
    for (int number = 0; number <= X86_RIP; number++) {
        int slot = general[number].context_slot;
        js_registers_restore(registers, number, context.gregs[slot],
                             address + (uint64_t)slot * JS_WORD);
    }
    for (size_t i = 0; i < LEGACY_VECTORS; i++) {
        uint64_t slot = (uintptr_t)context.fpregs + FXSAVE_VECTORS + 16 * i;
        uint64_t value;
        if (memory->read(memory->context, slot, &value, sizeof value))
            js_registers_restore(registers, X86_XMM0 + (int)i, value, slot);
    }
    return true;
}

bool js_unwind_fresh_call(const struct js_memory *memory, struct js_registers *registers)
{
    uint64_t sp = registers->value[JS_SP];
    uint64_t return_address;
    if (!memory->read(memory->context, sp, &return_address, sizeof return_address))
        return false;
    registers->known &= JS_CALLEE_SAVED;
    js_registers_restore(registers, JS_PC, return_address, sp);
    js_registers_set(registers, JS_SP, sp + JS_WORD);
    return true;
}
