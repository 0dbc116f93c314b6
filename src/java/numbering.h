/*
 * Value numbering of a method's bytecode. Two slots that have the same number before an instruction
 * hold the same value there, on every path. A number may also stand for a constant, or for the
 * value that an argument had when the method was entered.
 */
#pragma once

#include "java/bytecode.h"
#include "model/runtime.h"

struct js_numbered_slot {
    unsigned type; /* a js_slot_origin, or 0 if nothing is known of the slot */
    unsigned number;
    int load_bci; /* of the getfield or getstatic that gave the value, or -1 */
};

struct js_numbered_constant {
    unsigned number;
    uint64_t bits;
};

/*
 * The numbers before one instruction, from 0 to NUMBER_COUNT. Number N below ARGUMENT_SLOTS is what
 * slot N held on entry. A long or double has its number in the first of its two slots.
 */
struct js_numbers {
    const struct js_numbered_slot *slots; /* the method's locals, and then the operand stack */
    unsigned slot_count, argument_slots, number_count;
    const struct js_numbered_constant *constants;
    unsigned constant_count;

    /* If the instruction calls a named method: that method, and the slots that it is passed. */
    struct js_pool_entry callee;
    bool is_callee_static;
    unsigned passed_slots;
};

/*
 * Returns nullptr if METHOD, whose body is loaded, cannot be analysed: it has subroutines, is too
 * large or is damaged. The result lasts as long as the epoch.
 */
const struct js_numbers *js_numbers_at(struct js_runtime *runtime, const struct js_method *method,
                                       unsigned bci);
