/* The js_arch of x86-64: its registers, and their layout in notes, samples and signal frames. */
#include "arch/x86.h"

#include <asm/perf_regs.h>
#include <glib.h>
#include <string.h>
#include <sys/ucontext.h>
#include <sys/user.h>

#define GENERAL(name, slot) offsetof(struct user_regs_struct, name), slot

static const struct {
    size_t note_offset;
    int context_slot;
} general[X86_XMM0] = {
    {GENERAL(rax, REG_RAX)}, {GENERAL(rdx, REG_RDX)}, {GENERAL(rcx, REG_RCX)},
    {GENERAL(rbx, REG_RBX)}, {GENERAL(rsi, REG_RSI)}, {GENERAL(rdi, REG_RDI)},
    {GENERAL(rbp, REG_RBP)}, {GENERAL(rsp, REG_RSP)}, {GENERAL(r8, REG_R8)},
    {GENERAL(r9, REG_R9)},   {GENERAL(r10, REG_R10)}, {GENERAL(r11, REG_R11)},
    {GENERAL(r12, REG_R12)}, {GENERAL(r13, REG_R13)}, {GENERAL(r14, REG_R14)},
    {GENERAL(r15, REG_R15)}, {GENERAL(rip, REG_RIP)}, {GENERAL(fs_base, -1)},
};

static const char *const names[X86_REGISTER_COUNT] = {
    "rax",   "rdx",   "rcx",   "rbx",   "rsi",   "rdi",   "rbp",   "rsp",     "r8",    "r9",
    "r10",   "r11",   "r12",   "r13",   "r14",   "r15",   "rip",   "fs_base", "xmm0",  "xmm1",
    "xmm2",  "xmm3",  "xmm4",  "xmm5",  "xmm6",  "xmm7",  "xmm8",  "xmm9",    "xmm10", "xmm11",
    "xmm12", "xmm13", "xmm14", "xmm15", "xmm16", "xmm17", "xmm18", "xmm19",   "xmm20", "xmm21",
    "xmm22", "xmm23", "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29",   "xmm30", "xmm31",
};

enum { LEGACY_VECTORS = 16, FXSAVE_XMM_OFFSET = 160 };

static int dwarf_number(int number)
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

static void read_general_note(struct js_registers *registers, const void *note)
{
    registers->known = 0;
    for (int number = 0; number < X86_XMM0; number++)
        js_registers_set(registers, number, word_at(note, general[number].note_offset));
}

static long syscall_in_note(const void *note)
{
    return MAX((long)word_at(note, offsetof(struct user_regs_struct, orig_rax)), -1);
}

/*
 * xmm16 and up stay unknown. They are in the XSAVE area, at an offset that differs by CPU vendor
 * and that a core need not record.
 */
static void read_vector_note(struct js_registers *registers, const void *note)
{
    for (size_t i = 0; i < LEGACY_VECTORS; i++)
        js_registers_set(registers, X86_XMM0 + (int)i, word_at(note, FXSAVE_XMM_OFFSET + 16 * i));
}

/*
 * The order of registers in a perf sample. The flags and segment registers, which would come
 * between rip and r8, are not requested.
 */
static const int perf_order[] = {X86_RAX, X86_RBX, X86_RCX, X86_RDX, X86_RSI, X86_RDI,
                                 X86_RBP, X86_RSP, X86_RIP, X86_R8,  X86_R9,  X86_R10,
                                 X86_R11, X86_R12, X86_R13, X86_R14, X86_R15};

static const uint64_t *read_perf_registers(uint64_t *values, const uint64_t *sample)
{
    for (size_t i = 0; i < G_N_ELEMENTS(perf_order); i++)
        values[perf_order[i]] = *sample++;
    return sample;
}

static bool siginfo_of_frame(const struct js_memory *memory, uint64_t sp, siginfo_t *info)
{
    /* In an rt_sigframe, the siginfo follows the kernel's struct ucontext. */
    constexpr int KERNEL_CONTEXT_SIZE = 304;
    return memory->read(memory->context, sp + KERNEL_CONTEXT_SIZE, info, sizeof *info);
}

static bool unwind_signal_frame(const struct js_memory *memory, struct js_registers *registers)
{
    /* The trampoline is "mov $15, %rax; syscall", and the pc may be at either instruction. */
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
        uint64_t slot = (uintptr_t)context.fpregs + FXSAVE_XMM_OFFSET + 16 * i;
        uint64_t value;
        if (memory->read(memory->context, slot, &value, sizeof value))
            js_registers_restore(registers, X86_XMM0 + (int)i, value, slot);
    }
    return true;
}

static bool unwind_fresh_call(const struct js_lookahead *stack, struct js_registers *registers)
{
    uint64_t sp = registers->value[JS_SP];
    struct js_word return_address = js_lookahead_read(stack, sp);
    if (!return_address.known)
        return false;
    registers->known &= X86_CALLEE_SAVED;
    js_registers_restore(registers, JS_PC, return_address.value, return_address.saved_at);
    js_registers_set(registers, JS_SP, sp + JS_WORD);
    return true;
}

const struct js_arch js_arch_x86 = {
    .name = "x86-64",
    .libdwarf_name = "x86_64",
    .elf_machine = EM_X86_64,
    .register_names = names,
    .register_count = X86_REGISTER_COUNT,
    .first_vector = X86_XMM0,
    .thread_pointer = X86_FS_BASE,
    .first_argument = X86_RDI,
    .syscall_result = X86_RAX,
    .unwound = JS_BIT(X86_RIP + 1) - 1,
    .callee_saved = X86_CALLEE_SAVED,
    .dwarf_number = dwarf_number,
    .shadow_base = 0x1000'0000'0000'0000, /* a non-canonical address */
    .general_note_size = sizeof(struct user_regs_struct),
    .vector_note_size = sizeof(struct user_fpregs_struct),
    .read_general_note = read_general_note,
    .read_vector_note = read_vector_note,
    .syscall_in_note = syscall_in_note,
    .perf_register_mask = (JS_BIT(PERF_REG_X86_IP + 1) - 1) |
                          (JS_BIT(PERF_REG_X86_R15 + 1) - JS_BIT(PERF_REG_X86_R8)),
    .read_perf_registers = read_perf_registers,
    .siginfo_of_frame = siginfo_of_frame,
    .unwind_signal_frame = unwind_signal_frame,
    .unwind_fresh_call = unwind_fresh_call,
    .look_ahead = x86_look_ahead,
    .instructions = &x86_instructions,
};
