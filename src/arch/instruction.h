/* Questions about machine code that need no register values. */
#pragma once

#include <glib.h>

#include "arch/registers.h"

struct js_fixed_load {
    uint64_t pc, address;
};

struct js_branch {
    enum js_branch_kind { JS_CALL, JS_CONDITIONAL_JUMP, JS_JUMP, JS_RETURN, JS_HALT } kind;
    uint64_t pc, next;
    uint64_t target; /* 0 unless it is direct */
};

/* Call these with JS_DECODE(). */
struct js_instruction_ops {
    /* Whether some call instruction ends at PC. */
    bool (*follows_call)(const struct js_memory *memory, uint64_t pc);

    /* If the instruction at PC is a call, its return address. *TARGET is 0 unless it is direct. */
    uint64_t (*call_at)(const struct js_memory *memory, uint64_t pc, uint64_t *target);
    /* The constant that the instruction at PC holds, and its size in bytes. 0 if it has none. */
    size_t (*immediate_at)(const struct js_memory *memory, uint64_t pc, uint64_t *value);

    /* Whether a jump in [START, END) can lead to PC. True if the code cannot be read. */
    bool (*may_jump_to)(const struct js_memory *memory, uint64_t start, uint64_t end, uint64_t pc);

    /* Whether any instruction in [START, END) but a return moves the stack pointer, or might. */
    bool (*may_build_frame)(const struct js_memory *memory, uint64_t start, uint64_t end);

    /* Whether the code at PC stores a constant at this offset from the stack pointer before it
     * jumps.
     */
    bool (*prologue_stores_constant)(const struct js_memory *memory, uint64_t pc, int64_t offset);

    /* Appends the uint64_t address of each instruction in [START, END). */
    void (*list_instructions)(const struct js_memory *memory, uint64_t start, uint64_t end,
                              GArray *pcs);

    /* Appends a js_fixed_load for each instruction in [START, END) that reads relative to its pc.
     */
    void (*list_fixed_loads)(const struct js_memory *memory, uint64_t start, uint64_t end,
                             GArray *loads);

    /* Whether the instruction at PC loads the stack pointer from BASE + *OFFSET. */
    bool (*loads_stack_pointer)(const struct js_memory *memory, uint64_t pc, int base,
                                int64_t *offset);

    /* If the code in [START, END) stores the stack pointer at BASE + *OFFSET, the first such place.
     */
    bool (*stores_stack_pointer)(const struct js_memory *memory, uint64_t start, uint64_t end,
                                 int base, int64_t *offset);

    /*
     * How far above the stack pointer the frame pointer is at the calls of the function in
     * [START, END). False unless that is fixed.
     */
    bool (*frame_pointer_offset)(const struct js_memory *memory, uint64_t start, uint64_t end,
                                 int64_t *offset);

    /* Steps to the caller, if the function at START begins by setting up a frame pointer. */
    bool (*unwind_by_frame_pointer)(const struct js_memory *memory, uint64_t start,
                                    struct js_registers *registers);

    /* Appends a js_branch for each instruction in [START, END) that may not lead to the next one.
     */
    bool (*list_branches)(const struct js_memory *memory, uint64_t start, uint64_t end,
                          GArray *branches);
};
