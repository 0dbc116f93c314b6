/* A method that JET compiled: its info block, its bytecode and what is derived from the two. */
#pragma once

#include "java/bytecode.h"
#include "jet/cpu.h"
#include "target/target.h"

enum {
    JET_FLAG_COPIES_THIS = 1,
    /*
     * DBG_TRACE_EE, DBG_TRACE_BC and DBG_CHECK_STACK in vm/jitrino/src/jet/jdefs.h. These flags add
     * calls at which the compiler has not written the locals back to their homes.
     */
    JET_FLAGS_TRACING = 0x00200000 | 0x00400000 | 0x20000000,
    JET_MAP_BITS = 32,
};

/* A register, or if REG is JITSCOPE_JET_NO_REGISTER an offset from the frame's base. */
struct jet_storage {
    int reg;
    int32_t offset;
};

struct jet_slot {
    struct jet_storage home;     /* has an offset even if the local also owns a register */
    struct jet_storage incoming; /* where the caller passed the argument that starts here */
    unsigned argument_type;      /* the js_slot_origin of that argument, or 0 if there is none */
    unsigned type;               /* the slot's only js_slot_origin, JS_FROM_OTHER if mixed, or 0 */
    unsigned weight;             /* the number of loads and stores in the bytecode */
    bool is_incremented;
};

struct jitscope_jet_method {
    const struct jet_cpu *cpu;
    struct jitscope_jet_block block;
    uint64_t *addresses; /* by bci */
    uint32_t *counters;  /* the block's entries: see jet_counter_offset() and jet_counter_size() */
    bool is_jvmti;

    struct js_method java; /* has names only if the method belongs to a jet_vm */
    struct js_method_body body;
    struct js_flow *flow;
    struct jet_slot *slots;
    unsigned argument_count;

    struct js_target *target; /* set in a jet_vm, where CALLBACKS serve only to write */
    struct jitscope_jet_target callbacks;
    uint8_t standard_opcodes[256];
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(jitscope_jet_method, jitscope_jet_method_destroy)

#define jet_inconsistent(error, ...)                                                               \
    js_corrupt(error, "the info block is inconsistent: " __VA_ARGS__)

jitscope_jet_method *jet_method_create(const struct jitscope_jet_source *source,
                                       struct js_target *target,
                                       const struct jitscope_jet_target *callbacks,
                                       js_error **error);

static inline uint64_t jet_code_end(const jitscope_jet_method *method)
{
    return method->block.code_start + method->block.code_len;
}

static inline bool jet_is_frameless(const jitscope_jet_method *method)
{
    return method->block.warmup_len == 0;
}

/* Whether the local is only in its register, even across calls. */
static inline bool jet_stays_in_register(const jitscope_jet_method *method, unsigned slot)
{
    int reg = method->slots[slot].home.reg;
    return reg != JITSCOPE_JET_NO_REGISTER && method->cpu->callee_saved & JET_BIT(reg);
}

/* Stores a public function's RESULT in the sticky *ERROR. Returns true if there is no error. */
static inline bool jet_propagate_error(js_error **error, jitscope_error *result)
{
    if (*error)
        jitscope_error_free(result);
    else
        *error = result;
    return !*error;
}
