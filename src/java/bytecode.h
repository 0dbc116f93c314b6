/* What a method's bytecode does with its local slots. */
#pragma once

#include "base/arena.h"
#include "model/method.h"

enum { JS_OPCODE_MONITORENTER = 194 };

/* The ways in which a slot can have got its value. */
enum js_slot_origin {
    JS_FROM_ENTRY = 1 << 0, /* it is as it was when the method began */
    JS_FROM_INT = 1 << 1,
    JS_FROM_LONG = 1 << 2,
    JS_FROM_FLOAT = 1 << 3,
    JS_FROM_DOUBLE = 1 << 4,
    JS_FROM_REFERENCE = 1 << 5,
    JS_FROM_OTHER = 1 << 6, /* half of a long or double, or perhaps a jsr address */
};

/* How a slot gets a value whose descriptor starts with LETTER. */
unsigned js_origin_of(char letter);

struct js_instruction {
    unsigned slot;
    unsigned type;      /* the js_slot_origin that it loads, stores or increments in SLOT, or 0 */
    bool loads, stores; /* an increment does both */
    bool returns;
};

struct js_flow;

/* nullptr if the bytecode is malformed. METHOD needs its body. */
struct js_flow *js_flow_create(const struct js_method *method);
void js_flow_free(struct js_flow *flow);
typedef struct js_flow js_flow;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_flow, js_flow_free)
/* The same, but it lasts as long as ARENA and is not freed. */
struct js_flow *js_flow_in_arena(struct js_arena *arena, const struct js_method *method);

/* False if no instruction starts at BCI. */
bool js_flow_instruction(const struct js_flow *flow, unsigned bci,
                         struct js_instruction *instruction);

/*
 * The set of js_slot_origin for SLOT just before BCI runs. Only the first query of a slot takes any
 * work. When a method is so large that the work allowed for one js_flow runs out, this is
 * JS_FROM_OTHER for each further slot, and no slot is live.
 */
unsigned js_flow_origins(struct js_flow *flow, unsigned bci, unsigned slot);
/* Whether the value in SLOT just before BCI runs can still be read. */
bool js_flow_is_live(struct js_flow *flow, unsigned bci, unsigned slot);
/* Whether the instruction at BCI writes to SLOT. */
bool js_flow_writes(const struct js_flow *flow, unsigned bci, unsigned slot);
