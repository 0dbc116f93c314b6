/*
 * Maps a pc in compiled code, or a bytecode in the interpreter, to its site: the chain of inlined
 * scopes that are running there. Mirrors code/pcDesc.hpp and code/scopeDesc.cpp.
 */
#pragma once

#include "hotspot/oop_map.h"

struct hs_scope_lists {
    uint32_t locals, operands, monitors; /* offsets in the scope data */
};

struct hs_site {
    struct js_site model;
    bool is_described;

    /* These are set for a site that was read from a PcDesc. */
    const struct hs_code *code;
    uint64_t pc;
    uint32_t objects;                   /* offset of the eliminated objects in the scope data */
    const struct hs_scope_lists *lists; /* by scope */

    /*
     * For a site between safepoints, the pcs of the nearest safepoints. The first AHEAD_COUNT lie
     * ahead, and the rest behind. An entry is 0 for a path on which none was found.
     */
    const uint64_t *neighbours;
    size_t neighbour_count, ahead_count;

    bool is_mid_bytecode; /* in the interpreter: the bytecode may be half executed */

    bool has_guests;              /* some scopes are Truffle guest functions */
    const struct js_frame *frame; /* the frame that a site with guests was copied for, or nullptr */
};

/* What is known of one pc, and so holds for every frame at that pc. */
struct hs_pc_info {
    const struct hs_code *code;
    struct hs_oop_map oop_map;
    bool is_interpreter_return;
    bool is_frameless; /* in a stub: a sample found the return address on top of the stack */
    /* nullptr unless the pc is a safepoint of compiled code, or is in a native wrapper. */
    struct js_site *site;
    struct js_site *sampled_site; /* set once a sample has found a complete frame here */
};

const struct hs_pc_info *hs_pc_info_at(struct hs_vm *vm, uint64_t pc, js_error **error);

/* The scopes, without variables, of the first PcDesc after ADDRESS. See also hs_site_between(). */
struct js_site *hs_approximate_site(struct hs_vm *vm, const struct hs_code *code, uint64_t address,
                                    js_error **error);
/*
 * Appends a js_pc_range for the code that each PcDesc covers. Unless WANTS_LINES, adjacent ranges
 * that have the same inlined methods may be merged.
 */
bool hs_list_inlining(struct hs_vm *vm, const struct hs_code *code, bool wants_lines,
                      GArray *ranges, js_error **error);
/*
 * Whether the PcDesc before or after ADDRESS is not a safepoint. The compiler then ran with
 * DebugNonSafepoints, and the next PcDesc describes the instruction at ADDRESS.
 */
bool hs_describes_instruction(struct hs_vm *vm, const struct hs_code *code, uint64_t address);
/* Whether CODE was compiled with DebugNonSafepoints, so that this holds for all of its PcDescs. */
bool hs_describes_non_safepoints(struct hs_vm *vm, const struct hs_code *code);
/* A site that names only the compiled method, for a frame that is not complete. */
struct js_site *hs_method_site(struct hs_vm *vm, const struct hs_code *code);

/* Whether PC_INFO's site holds for a thread that was interrupted at PC, however it got there. */
bool hs_site_holds_on_every_path(struct hs_vm *vm, const struct hs_pc_info *pc_info, uint64_t pc);

/*
 * The site of the call instruction that starts at PC, or nullptr. This site holds on every path
 * that leads to PC.
 */
struct js_site *hs_site_of_call(struct hs_vm *vm, uint64_t pc);

/* Whether CODE has any debug info. */
bool hs_has_sites(const struct hs_vm *vm, const struct hs_code *code);

struct hs_site *hs_copy_site(struct hs_vm *vm, const struct hs_site *original);
struct hs_site *hs_single_scope_site(struct hs_vm *vm, const struct hs_method *method, int bci);

struct js_site *hs_site_at(struct js_runtime *runtime, const struct js_code *code, uint64_t pc,
                           js_error **error);
bool hs_list_sites(struct js_runtime *runtime, const struct js_code *code, GArray *pcs,
                   js_error **error);
bool hs_list_breakpoint_sites(struct js_runtime *runtime, const struct js_code *code, GArray *sites,
                              js_error **error);
