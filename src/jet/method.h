/* A compiled method: its info block, its bytecode and what follows from the two. */
#pragma once

#include "java/bytecode.h"
#include "jet/cpu.h"
#include "target/target.h"

enum {
    JET_FLAG_COPIES_THIS = 1,
    /* Tracing puts calls where the compiler has not written the locals back. */
    JET_FLAGS_TRACING = 0x00200000 | 0x00400000 | 0x20000000,
    JET_MAP_BITS = 32,
};

/* A register, or if REG is JITSCOPE_JET_NO_REGISTER an offset from the frame's base. */
struct jet_storage {
    int reg;
    int32_t offset;
};

struct jet_slot {
    struct jet_storage home;    /* REG is one that it owns, beside its place in memory */
    struct jet_storage arrival; /* where the caller put it, if it starts an argument */
    unsigned argument_type;     /* a js_slot_origin if it starts an argument, or 0 */
    unsigned type;              /* its only js_slot_origin, JS_FROM_OTHER for several, or 0 */
    unsigned weight;
    bool is_incremented;
};

struct jitscope_jet_method {
    const struct jet_cpu *cpu;
    struct jitscope_jet_block block;
    uint64_t *addresses; /* by bci */
    uint32_t *counters;  /* as the block has them */
    bool is_jvmti;

    struct js_method java; /* has no names, unless it is in a VM */
    struct js_method_body body;
    struct js_flow *flow;
    struct jet_slot *slots;
    unsigned argument_count;

    struct js_target *target; /* if it is in a VM. CALLBACKS then serve only to write */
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

/* Makes the result of an installed function the sticky *ERROR. */
static inline bool jet_check(js_error **error, jitscope_error *result)
{
    if (*error)
        jitscope_error_free(result);
    else
        *error = result;
    return !*error;
}
