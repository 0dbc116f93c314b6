/* Runs bytecode on a frame that holds numbers instead of values. See java/numbering.h. */
#pragma once

#include "java/numbering.h"

/* A slot's content. Equal js_terms are equal values, unless their kind is JS_NO_TERM. */
struct js_term {
    enum js_term_kind : uint8_t {
        JS_NO_TERM,
        JS_ARGUMENT_TERM, /* ID is the argument's slot */
        JS_CONSTANT_TERM, /* ID is the constant's bits */
        JS_FIELD_TERM, /* ID is the bci of the getfield or getstatic whose latest result this is */
        JS_OTHER_TERM, /* ID tells apart the other values in one frame */
    } kind;
    uint8_t type; /* a js_slot_origin */
    uint64_t id;
};

struct js_abstract_frame {
    struct js_runtime *runtime;
    const struct js_method *method;
    struct js_term *terms; /* the locals, and then the operand stack */
    unsigned count, capacity;
    uint64_t last_id;
    bool has_failed;
    /* The operands of the last branch that tested for equality. */
    struct js_term compared[2];
};

static inline bool js_is_same_term(struct js_term a, struct js_term b)
{
    return a.kind == b.kind && a.type == b.type && a.id == b.id;
}

/* Sets FRAME's locals as they are on entry. Returns the number of slots that the arguments take. */
unsigned js_abstract_enter(struct js_abstract_frame *frame);
void js_abstract_run(struct js_abstract_frame *frame, unsigned bci,
                     const struct js_instruction *instruction);
/* Returns the index of the successor that OPCODE takes if its operands are equal, or else -1. */
int js_successor_if_equal(unsigned opcode);
/* Records that the branch that FRAME has just run found its operands equal. */
void js_abstract_assume_equal(struct js_abstract_frame *frame);
/* Replaces the operand stack by an exception. */
void js_abstract_catch(struct js_abstract_frame *frame);

/* The number of slots that a call passes, its receiver included. */
unsigned js_passed_slots(unsigned opcode, const char *descriptor);
