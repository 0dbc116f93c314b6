/* A register set in which each value is known or not, and the kernel's formats for one. */
#pragma once

#include <signal.h>
#include <stddef.h>
#include <stdint.h>

#include "arch/x86.h"
#include "jitscope.h"

#define JS_BIT(number) (UINT64_C(1) << (number))

constexpr int64_t JS_WORD = 8;
constexpr int JS_NO_REGISTER = -1;

struct js_registers {
    uint64_t known;
    uint64_t value[JS_REGISTER_COUNT];
    uint64_t saved_at[JS_REGISTER_COUNT]; /* 0 if the value is not in memory */
};

static inline bool js_registers_has(const struct js_registers *registers, int number)
{
    return registers->known & JS_BIT(number);
}

static inline void js_registers_restore(struct js_registers *registers, int number, uint64_t value,
                                        uint64_t saved_at)
{
    registers->known |= JS_BIT(number);
    registers->value[number] = value;
    registers->saved_at[number] = saved_at;
}

static inline void js_registers_set(struct js_registers *registers, int number, uint64_t value)
{
    js_registers_restore(registers, number, value, 0);
}

/* Copies only the known ones: a whole set is large, and a walk does this for every frame. */
static inline void js_registers_replace(struct js_registers *registers,
                                        const struct js_registers *from)
{
    registers->known = 0;
    for (uint64_t left = from->known; left; left &= left - 1) {
        int number = __builtin_ctzg(left);
        js_registers_restore(registers, number, from->value[number], from->saved_at[number]);
    }
}

static inline void js_registers_import(struct js_registers *registers,
                                       const struct jitscope_registers *from)
{
    registers->known = 0;
    for (int number = 0; number < JS_REGISTER_COUNT; number++) {
        if (from->known[number])
            js_registers_set(registers, number, from->value[number]);
    }
}

/* The memory that code in this folder reads. */
struct js_memory {
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    void *context;
    uint64_t stale_start, stale_size; /* has changed since the registers were taken */
};

int js_register_by_name(const char *name);
/* JS_NO_REGISTER for one that a debugger cannot be trusted to read. */
int js_register_dwarf_number(int number);

/* NOTE is the JS_GENERAL_NOTE_SIZE bytes of a user_regs_struct. */
void js_registers_from_general_note(struct js_registers *registers, const void *note);
/* The number of the system call that the thread is in or is leaving, or -1. */
long js_general_note_syscall(const void *note);
/* NOTE is the JS_VECTOR_NOTE_SIZE bytes of an NT_PRFPREG. */
void js_registers_from_vector_note(struct js_registers *registers, const void *note);

/* The general registers, as perf_event_open names them. */
uint64_t js_perf_register_mask(void);
/* Sets VALUES, up to the pc, from a sample that has those. Returns what follows them. */
const uint64_t *js_registers_from_perf(uint64_t *values, const uint64_t *sample);

/* The signal whose handler returns with this SP. Only a handler that takes a siginfo has one. */
bool js_siginfo_of_frame(const struct js_memory *memory, uint64_t sp, siginfo_t *info);
/* If REGISTERS are at the return from a signal handler, replaces them by the interrupted ones. */
bool js_unwind_signal_frame(const struct js_memory *memory, struct js_registers *registers);
/* Unwinds a function that has not run its first instruction. */
bool js_unwind_fresh_call(const struct js_memory *memory, struct js_registers *registers);
