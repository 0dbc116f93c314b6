/* Answers questions about machine code by decoding its instructions, without running them. */
#pragma once

#include <glib.h>

#include "arch/registers.h"

/* The instruction at PC has a pc-relative memory operand, which refers to ADDRESS. */
struct js_pc_relative_load {
    uint64_t pc, address;
};

struct js_branch {
    enum js_branch_kind { JS_CALL, JS_CONDITIONAL_JUMP, JS_JUMP, JS_RETURN, JS_HALT } kind;
    uint64_t pc, next;
    uint64_t target; /* 0 unless the branch is direct */
};

/* Call these with JS_DECODE(). */
struct js_instruction_ops {
    /* Whether some call instruction ends at PC. */
    bool (*follows_call)(const struct js_memory *memory, uint64_t pc);

    /*
     * Returns the return address of the call at PC, or 0 if there is none. *TARGET is 0 unless the
     * call is direct.
     */
    uint64_t (*call_at)(const struct js_memory *memory, uint64_t pc, uint64_t *target);
    /* Sets *VALUE to the immediate operand at PC. Returns its size in bytes, or 0 for none. */
    size_t (*immediate_at)(const struct js_memory *memory, uint64_t pc, uint64_t *value);

    /*
     * Whether a jump in [START, END) may lead to PC. It errs towards true: an indirect jump counts,
     * and so does code that cannot be decoded or has no instruction that ends at PC.
     */
    bool (*may_jump_to)(const struct js_memory *memory, uint64_t start, uint64_t end, uint64_t pc);

    /* Whether any instruction in [START, END) but a return moves the stack pointer, or might. */
    bool (*may_build_frame)(const struct js_memory *memory, uint64_t start, uint64_t end);

    /*
     * Whether the code at PC stores a 64-bit constant at sp + OFFSET before its first branch. The
     * constant is meant as a frame size, so it must exceed OFFSET.
     */
    bool (*prologue_stores_constant)(const struct js_memory *memory, uint64_t pc, int64_t offset);

    /* Appends the uint64_t address of each instruction in [START, END). */
    void (*list_instructions)(const struct js_memory *memory, uint64_t start, uint64_t end,
                              GArray *pcs);

    /* Appends a js_pc_relative_load for each pc-relative memory access in [START, END). */
    void (*list_pc_relative_loads)(const struct js_memory *memory, uint64_t start, uint64_t end,
                                   GArray *loads);

    /* Whether the instruction at PC loads the stack pointer from BASE + *OFFSET. */
    bool (*loads_stack_pointer)(const struct js_memory *memory, uint64_t pc, int base,
                                int64_t *offset);

    /* Finds the first store of the stack pointer to BASE + *OFFSET in [START, END). */
    bool (*stores_stack_pointer)(const struct js_memory *memory, uint64_t start, uint64_t end,
                                 int base, int64_t *offset);

    /*
     * Sets *OFFSET to fp - sp, as it is at each call that the function in [START, END) makes.
     * Returns false unless that distance is fixed.
     */
    bool (*frame_pointer_offset)(const struct js_memory *memory, uint64_t start, uint64_t end,
                                 int64_t *offset);

    /* Steps to the caller, if the function at START begins by setting up a frame pointer. */
    bool (*unwind_by_frame_pointer)(const struct js_memory *memory, uint64_t start,
                                    struct js_registers *registers);

    /*
     * Appends a js_branch for each call, jump, return and halt in [START, END). Returns false if
     * some of the code cannot be decoded.
     */
    bool (*list_branches)(const struct js_memory *memory, uint64_t start, uint64_t end,
                          GArray *branches);
};
