/* The x86-64 registers. The general ones have their DWARF numbers. */
#pragma once

#include <elf.h>

enum js_register {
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
    JS_REGISTER_COUNT = X86_XMM0 + 32,

    /* The roles by which the rest of the library knows them. */
    JS_PC = X86_RIP,
    JS_SP = X86_RSP,
    JS_FP = X86_RBP,
    JS_THREAD_POINTER = X86_FS_BASE,
    JS_FIRST_VECTOR = X86_XMM0,
    JS_INTERPRETER_LOCALS = X86_R14,
    JS_JAVA_THREAD = X86_R15,
    JS_FIRST_ARGUMENT = X86_RDI,
    JS_SYSCALL_RESULT = X86_RAX,
};

enum {
    JS_ELF_MACHINE = EM_X86_64,
    JS_DIRECT_CALL_SIZE = 5,
    JS_VECTOR_NOTE_SIZE = 512,
    JS_GENERAL_NOTE_SIZE = 27 * 8,
};

#define JS_CPU_NAME "x86-64"
constexpr char JS_LIBDWARF_CPU[] = "x86_64";

constexpr uint64_t JS_CALLEE_SAVED =
    1 << X86_RBX | 1 << X86_RBP | 1 << X86_R12 | 1 << X86_R13 | 1 << X86_R14 | 1 << X86_R15;

/* Not canonical, so nothing can be mapped there. */
constexpr uint64_t JS_SHADOW_BASE = 0x1000'0000'0000'0000;
