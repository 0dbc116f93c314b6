/*
 * The look-ahead unwinds from an arbitrary pc. Generated code has no unwind tables, and the JVM
 * describes its frames only at certain pcs. From any other pc, the look-ahead emulates the coming
 * instructions on a private copy of the registers and stack, and reports events to an observer. It
 * computes only moves and pointer arithmetic; any other result is unknown. At a conditional branch
 * it tries each path, until the observer has found what it needs.
 */
#pragma once

#include <glib.h>

#include "arch/registers.h"

/* A register's or a stack slot's value. SAVED_AT is as in js_registers. */
struct js_word {
    bool known;
    uint64_t value, saved_at;
};

struct js_store {
    uint64_t address, size;
    struct js_word word;
};

struct js_lookahead {
    struct js_registers registers;
    js_register_set call_results; /* the registers that hold what a skipped call returned */
    const struct js_memory *memory;
    GArray *stores; /* the js_stores emulated so far; nullptr to read memory unchanged */
};

enum js_event_kind {
    JS_EVENT_CALL,   /* about to call; ADDRESS is the return address */
    JS_EVENT_RETURN, /* has returned; the pc is the return address, if that is known */
    JS_EVENT_LEAVE,  /* jumps out of the range, or indirectly, to ADDRESS (0 if unknown) */
    JS_EVENT_BRANCH, /* is at a conditional branch; ADDRESS is the next instruction */
    JS_EVENT_LOAD,   /* has loaded REG from ADDRESS */
    JS_EVENT_STORE,  /* has stored REG at ADDRESS */
};

struct js_event {
    enum js_event_kind kind;
    uint64_t address;
    int reg;               /* the register loaded, stored or jumped through, or JS_NO_REGISTER */
    bool is_indirect;      /* a jump through a register or memory */
    bool is_through_table; /* a jump through an indexed memory operand */
};

enum js_verdict {
    JS_CONTINUE,
    JS_CONTINUE_PRESERVING, /* skip this call, and assume that it preserves all registers */
    JS_ABANDON_PATH,        /* abandon this path, and try another */
    JS_FOUND,               /* end the look-ahead with success */
};

/*
 * If the observer answers JS_CONTINUE to a call, the call is skipped and the caller-saved registers
 * become unknown. A return or a leave ends its path, unless the answer is JS_FOUND.
 */
typedef enum js_verdict js_observer(void *context, const struct js_lookahead *state,
                                    const struct js_event *event);

/* When the stack pointer becomes unknown, it gets a made-up value at or above this one. */
constexpr uint64_t JS_UNKNOWN_SP_BASE = 0x1000'0000'0000'0000;

static inline bool js_has_real_sp(const struct js_registers *registers)
{
    return js_registers_has(registers, JS_SP) && registers->value[JS_SP] < JS_UNKNOWN_SP_BASE;
}

static inline void js_registers_assign(struct js_registers *registers, int number,
                                       struct js_word word)
{
    if (word.known)
        js_registers_restore(registers, number, word.value, word.saved_at);
    else
        registers->known &= ~JS_REGISTER_BIT(number);
}

/* Returns the word at ADDRESS, as the emulated stores have left it. */
struct js_word js_lookahead_read(const struct js_lookahead *state, uint64_t address);

/* Sets register NUMBER of INTO to that word. Returns whether the word is known. */
bool js_lookahead_load(const struct js_lookahead *state, uint64_t address,
                       struct js_registers *into, int number);
