/*
 * Data-flow analysis of a method's bytecode: which type each local slot holds, and whether the slot
 * is live. See JVMS 2.6.1 for local variables, and JVMS 6.5 for the instructions.
 */
#pragma once

#include "base/arena.h"
#include "model/method.h"

enum { JS_OPCODE_MONITORENTER = 194 };

/* The ways in which a slot can have got its value. */
enum js_slot_origin {
    JS_FROM_ENTRY = 1 << 0, /* no store has run since the method began */
    JS_FROM_INT = 1 << 1,
    JS_FROM_LONG = 1 << 2,
    JS_FROM_FLOAT = 1 << 3,
    JS_FROM_DOUBLE = 1 << 4,
    JS_FROM_REFERENCE = 1 << 5,
    JS_FROM_OTHER = 1 << 6, /* half of a long or double, or perhaps a jsr address */
};

/* Returns the js_slot_origin of a stored value whose descriptor starts with LETTER. */
unsigned js_origin_of(char letter);

struct js_instruction {
    unsigned slot;
    unsigned type;      /* the js_slot_origin of the value loaded or stored in SLOT, or 0 */
    bool loads, stores; /* an increment does both */
    bool returns;
    unsigned opcode; /* a standard one, and never `wide` */
    /* The bcis that can come next, other than by an exception. A branch's target comes first. */
    const int *successors;
    unsigned successor_count;
};

/* A method's control-flow graph, with the cached results of queries on it. */
struct js_flow;

/*
 * Returns nullptr if the bytecode cannot be split into instructions. A jump that leads to no
 * instruction is ignored. METHOD's body must be loaded.
 */
struct js_flow *js_flow_create(const struct js_method *method);
void js_flow_free(struct js_flow *flow);
typedef struct js_flow js_flow;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_flow, js_flow_free)
/* Like js_flow_create(), but ARENA owns the result, which must not be passed to js_flow_free(). */
struct js_flow *js_flow_in_arena(struct js_arena *arena, const struct js_method *method);

/* Returns false if no instruction starts at BCI. */
bool js_flow_instruction(const struct js_flow *flow, unsigned bci,
                         struct js_instruction *instruction);

/*
 * Returns the set of js_slot_origins for SLOT just before BCI runs. The first query of a slot
 * analyses the whole method, and later ones are lookups. Each js_flow has a work limit. Once a very
 * large method has reached the limit, further slots give JS_FROM_OTHER and no slot is live.
 */
unsigned js_flow_origins(struct js_flow *flow, unsigned bci, unsigned slot);
/* Whether the value in SLOT just before BCI runs can still be read. */
bool js_flow_is_live(struct js_flow *flow, unsigned bci, unsigned slot);
/* Whether the instruction at BCI writes to SLOT. */
bool js_flow_writes(const struct js_flow *flow, unsigned bci, unsigned slot);
