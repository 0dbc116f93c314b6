/* A set of register values, any of which may be unknown. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "jitscope.h"

#define JS_BIT(number) (UINT64_C(1) << (number))

constexpr int64_t JS_WORD = 8;
constexpr int JS_NO_REGISTER = -1;

/*
 * Each CPU numbers its own registers, the general ones first. These three have the same numbers on
 * every CPU, so that a walk needs no table. The values are x86-64's, which the public API exposes.
 */
enum { JS_FP = 6, JS_SP = 7, JS_PC = 16 };

/* These limits are large enough for AArch64. */
enum { JS_MAX_GENERAL_REGISTERS = 34, JS_MAX_REGISTERS = JS_MAX_GENERAL_REGISTERS + 32 };

/* A bit for each register. The alignment is capped because an arena aligns only to 8 bytes. */
typedef unsigned _BitInt(128) js_register_set [[gnu::aligned(8)]];
#define JS_REGISTER_BIT(number) ((js_register_set)1 << (number))

struct js_registers {
    js_register_set known;
    uint64_t value[JS_MAX_REGISTERS];
    uint64_t saved_at[JS_MAX_REGISTERS]; /* where each value is stored; 0 if not in memory */
};

static inline bool js_registers_has(const struct js_registers *registers, int number)
{
    return registers->known >> number & 1;
}

static inline void js_registers_restore(struct js_registers *registers, int number, uint64_t value,
                                        uint64_t saved_at)
{
    registers->known |= JS_REGISTER_BIT(number);
    registers->value[number] = value;
    registers->saved_at[number] = saved_at;
}

static inline void js_registers_set(struct js_registers *registers, int number, uint64_t value)
{
    js_registers_restore(registers, number, value, 0);
}

/* Copies only the known registers, since the structure is large and a walk copies it each frame. */
static inline void js_registers_replace(struct js_registers *registers,
                                        const struct js_registers *from)
{
    registers->known = 0;
    for (js_register_set left = from->known; left; left &= left - 1) {
        int number = __builtin_ctzg(left);
        js_registers_restore(registers, number, from->value[number], from->saved_at[number]);
    }
}

static inline void js_registers_import(struct js_registers *registers,
                                       const struct jitscope_registers *from)
{
    registers->known = 0;
    for (int number = 0; number < JS_MAX_REGISTERS; number++) {
        if (from->known[number])
            js_registers_set(registers, number, from->value[number]);
    }
}

/* The interface by which this folder reads a target's memory. */
struct js_memory {
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    void *context;
    /*
     * This range has changed since the registers were read, so the look-ahead treats it as unknown.
     */
    uint64_t stale_start, stale_size;
};
