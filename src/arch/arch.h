/*
 * A js_arch holds all that differs between CPUs, whatever the JVM. A target chooses its js_arch by
 * the machine in an ELF header.
 */
#pragma once

#include <elf.h>
#include <signal.h>

#include "arch/cpus.h"
#include "arch/instruction.h"
#include "arch/lookahead.h"

/* The largest sizes, in bytes, of the register sets in ptrace and core files: AArch64's. */
enum { JS_MAX_GENERAL_NOTE = 272, JS_MAX_VECTOR_NOTE = 528 };

struct js_arch {
    const char *name; /* for messages */
    const char *libdwarf_name;
    int elf_machine;

    const char *const *register_names; /* as GDB has them */
    int register_count, first_vector;
    int thread_pointer, first_argument, syscall_result;
    js_register_set unwound;      /* the general registers that a frame can have, with the pc */
    js_register_set callee_saved; /* by the C calling convention */
    /* Returns JS_NO_REGISTER for a register that a debugger cannot be trusted to read. */
    int (*dwarf_number)(int number);

    /*
     * Shadow frames get their made-up pcs from here to twice this address. Nothing can be mapped in
     * that range, and GDB strips no tag bits from its addresses.
     */
    uint64_t shadow_base;

    /* The notes are the register sets of NT_PRSTATUS and NT_PRFPREG. */
    size_t general_note_size, vector_note_size;
    void (*read_general_note)(struct js_registers *registers, const void *note);
    void (*read_vector_note)(struct js_registers *registers, const void *note);
    /* Returns the number of the system call that the thread is in or is leaving, or -1. */
    long (*syscall_in_note)(const void *note);

    /* The UNWOUND registers, as a sample_regs_user mask for perf_event_open. */
    uint64_t perf_register_mask;
    /* Copies those registers from SAMPLE to VALUES, by number. Returns the word after them. */
    const uint64_t *(*read_perf_registers)(uint64_t *values, const uint64_t *sample);

    /*
     * Reads the siginfo of the signal whose handler returns with this SP. The kernel fills it in
     * only for an SA_SIGINFO handler.
     */
    bool (*siginfo_of_frame)(const struct js_memory *memory, uint64_t sp, siginfo_t *info);
    /* If the pc is in the sigreturn trampoline, replaces REGISTERS by the interrupted ones. */
    bool (*unwind_signal_frame)(const struct js_memory *memory, struct js_registers *registers);
    /*
     * Unwinds a function that has not run its first instruction, so the return address is still
     * where the call put it. STACK gives memory as it is now, or as a look-ahead predicts it.
     */
    bool (*unwind_fresh_call)(const struct js_lookahead *stack, struct js_registers *registers);

    /* Emulates the code in [START, END). Returns whether OBSERVER answered JS_FOUND. */
    bool (*look_ahead)(const struct js_memory *memory, const struct js_registers *registers,
                       uint64_t start, uint64_t end, js_observer *observer, void *context);
    const struct js_instruction_ops *instructions;
};

#define JS_DECLARE_ARCH(name) extern const struct js_arch js_arch_##name;
JS_CPUS(JS_DECLARE_ARCH)

/* Returns nullptr if the CPU that HEADER names is not supported. */
const struct js_arch *js_arch_of_elf(const Elf64_Ehdr *header);
/* Returns the CPU that this library runs on, which is also that of every live process. */
const struct js_arch *js_host_arch(void);
/* Returns the names of all supported CPUs, joined by "and". The caller frees the result. */
char *js_arch_names(void);

int js_register_by_name(const struct js_arch *arch, const char *name);

/* Returns where a general register is in the host's NT_PRSTATUS note. */
size_t js_offset_in_note(int number);
