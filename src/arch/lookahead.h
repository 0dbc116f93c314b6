/*
 * Generated code has no unwind tables, and its frames are described only at certain places. From
 * any other pc, the look-ahead runs the coming instructions on a private copy of the registers and
 * stack until it gets to such a place. It follows only moves and pointer arithmetic; any other
 * result is unknown. Where the code branches, it tries each way until the observer is satisfied.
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
    GArray *stores; /* the js_stores made so far; nullptr for memory as it is */
};

enum js_event_kind {
    JS_EVENT_CALL,   /* about to call; ADDRESS is the return address */
    JS_EVENT_RETURN, /* has returned; the pc is the return address, if that is known */
    JS_EVENT_LEAVE,  /* jumps out of the code or through a pointer, to ADDRESS (0 if unknown) */
    JS_EVENT_BRANCH, /* is at a conditional branch, which ADDRESS follows */
    JS_EVENT_LOAD,   /* has loaded REG from ADDRESS */
    JS_EVENT_STORE,  /* has stored REG at ADDRESS */
};

struct js_event {
    enum js_event_kind kind;
    uint64_t address;
    int reg;          /* also the register that a jump goes through, or JS_NO_REGISTER */
    bool is_indirect; /* of a jump */
    bool is_through_table;
};

enum js_verdict {
    JS_GO_ON,
    JS_GO_ON_UNCHANGED, /* past a call that keeps every register that matters */
    JS_WRONG_WAY,
    JS_ARRIVED,
};

/* After JS_GO_ON a call is skipped, and a path that returns or leaves is given up. */
typedef enum js_verdict js_observer(void *context, const struct js_lookahead *state,
                                    const struct js_event *event);

/* Where the stack pointer cannot be followed, it gets a made-up value from here up. */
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

/* Returns the word that will be at ADDRESS. */
struct js_word js_lookahead_read(const struct js_lookahead *state, uint64_t address);

/* Sets register NUMBER of INTO from the word that will be at ADDRESS, or makes it unknown. */
bool js_lookahead_load(const struct js_lookahead *state, uint64_t address,
                       struct js_registers *into, int number);
