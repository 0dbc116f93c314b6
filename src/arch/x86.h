/* The x86-64 registers, for *_x86.c files alone. The general ones have their DWARF numbers. */
#pragma once

#include "arch/arch.h"

enum x86_register {
    X86_RAX,
    X86_RDX,
    X86_RCX,
    X86_RBX,
    X86_RSI,
    X86_RDI,
    X86_RBP,
    X86_RSP,
    X86_R8,
    X86_R9,
    X86_R10,
    X86_R11,
    X86_R12,
    X86_R13,
    X86_R14,
    X86_R15,
    X86_RIP,
    X86_FS_BASE,
    X86_XMM0,
    X86_REGISTER_COUNT = X86_XMM0 + 32,
};

static_assert(X86_RBP - JS_FP == 0 && X86_RSP - JS_SP == 0 && X86_RIP - JS_PC == 0);

constexpr uint64_t X86_CALLEE_SAVED =
    1 << X86_RBX | 1 << X86_RBP | 1 << X86_R12 | 1 << X86_R13 | 1 << X86_R14 | 1 << X86_R15;

/* These members of js_arch_x86 are defined outside arch_x86.c. */
extern const struct js_instruction_ops x86_instructions;
bool x86_look_ahead(const struct js_memory *memory, const struct js_registers *registers,
                    uint64_t start, uint64_t end, js_observer *observer, void *context);
