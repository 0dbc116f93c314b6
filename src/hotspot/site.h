/* From a pc in compiled code, or a bytecode in the interpreter, to its scopes and variables. */
#pragma once

#include "hotspot/oop_map.h"

struct hs_scope_lists {
    uint32_t locals, operands, monitors; /* offsets in the scope data */
};

struct hs_site {
    struct js_site model;
    bool is_described;

    /* Of an exact site in compiled code. */
    const struct hs_code *code;
    uint64_t pc;
    uint32_t objects;
    const struct hs_scope_lists *lists; /* by scope */

    /* Of a site between safepoints: the pcs of the nearest ones, those ahead first. 0 is none. */
    const uint64_t *neighbours;
    size_t neighbour_count, ahead_count;

    bool is_mid_bytecode; /* of an interpreter site: the bytecode may be half done */

    bool has_guests;              /* some of its scopes are Truffle's guest functions */
    const struct js_frame *frame; /* that such a site was copied for, or nullptr */
};

/* What is known of one pc, whatever the frame. */
struct hs_pc_info {
    const struct hs_code *code;
    struct hs_oop_map oop_map;
    bool is_interpreter_return;
    bool is_frameless; /* of a stub: set once a sample has found the return address on top */
    struct js_site
        *site; /* nullptr unless the pc is a safepoint of compiled code, or in a wrapper */
    struct js_site *sampled_site; /* set once a sample has found the frame whole here */
};

const struct hs_pc_info *hs_pc_info_at(struct hs_vm *vm, uint64_t pc, js_error **error);

/* The scopes, without variables, of the first PcDesc after ADDRESS. See also hs_site_between(). */
struct js_site *hs_approximate_site(struct hs_vm *vm, const struct hs_code *code, uint64_t address,
                                    js_error **error);
/* Appends a js_pc_range for each stretch of code that has such scopes. */
bool hs_list_inlining(struct hs_vm *vm, const struct hs_code *code, bool wants_lines, GArray *parts,
                      js_error **error);
/* Whether a PcDesc next to ADDRESS is no safepoint, so that each instruction there is described. */
bool hs_describes_instruction(struct hs_vm *vm, const struct hs_code *code, uint64_t address);
/* A site that names only the compiled method, for when its frame is not whole. */
struct js_site *hs_method_site(struct hs_vm *vm, const struct hs_code *code);

/* Whether PLACE's site holds for a thread that was interrupted at PC, however it got there. */
bool hs_site_holds_on_every_path(struct hs_vm *vm, const struct hs_pc_info *place, uint64_t pc);

/* The site of the call that is about to be made at PC, or nullptr. It holds on every path. */
struct js_site *hs_site_of_call(struct hs_vm *vm, uint64_t pc);

/* Whether CODE has any debug info. */
bool hs_has_sites(const struct hs_vm *vm, const struct hs_code *code);

struct hs_site *hs_copy_site(struct hs_vm *vm, const struct hs_site *original);
struct hs_site *hs_single_scope_site(struct hs_vm *vm, const struct hs_method *method, int bci);

struct js_site *hs_site_at(struct js_runtime *runtime, const struct js_code *code, uint64_t pc,
                           js_error **error);
bool hs_list_sites(struct js_runtime *runtime, const struct js_code *code, GArray *pcs,
                   js_error **error);
bool hs_list_breakpoint_sites(struct js_runtime *runtime, const struct js_code *code, GArray *stops,
                              js_error **error);
