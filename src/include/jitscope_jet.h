/*
 * The methods and frames of Apache Harmony's Jitrino.JET. jitscope.h's conventions apply, and its
 * functions work on a JET process as on any other. The functions here add what only JET has. Most
 * of them also work with no jitscope_vm, on x86-64 or IA-32.
 */
#ifndef JITSCOPE_JET_H
#define JITSCOPE_JET_H

#include <jitscope.h>
#include <jitscope_jet_list.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum jitscope_jet_cpu { JITSCOPE_JET_X86_64, JITSCOPE_JET_IA32 };

/* Registers have JET's numbers. */
#define JITSCOPE_JET_REGISTERS 32
#define JITSCOPE_JET_NO_REGISTER (-1)

/* Returns NULL if NUMBER is past the last register. */
const char *jitscope_jet_register_name(enum jitscope_jet_cpu cpu, unsigned number);

/* Methods */

typedef struct jitscope_jet_method jitscope_jet_method;

/* Access to a target, which must not run meanwhile. The last two callbacks may be NULL. */
struct jitscope_jet_target {
    void *context;
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    bool (*write)(void *context, uint64_t address, const void *bytes, size_t size);
    bool (*write_register)(void *context, int tid, const char *name, uint64_t value);
};

/* The info block, and what the compiler was given. */
struct jitscope_jet_source {
    enum jitscope_jet_cpu cpu;
    const void *info;
    size_t info_size;
    const uint8_t *bytecode;
    size_t bytecode_size;
    const char *descriptor;
    bool is_static;
    const struct jitscope_jet_handler *handlers;
    size_t handler_count;
};

/*
 * Copies SOURCE and TARGET. Fails unless the info block agrees with itself, the bytecode and the
 * native code.
 */
jitscope_error *jitscope_jet_method_create(const struct jitscope_jet_source *source,
                                           const struct jitscope_jet_target *target,
                                           jitscope_jet_method **method);
/* METHOD may be NULL. */
void jitscope_jet_method_destroy(jitscope_jet_method *method);

struct jitscope_jet_block {
    uint64_t code_start;
    uint32_t code_len, bc_size, num_locals, max_stack, in_slots, flags, warmup_len, params;
    uint32_t saved_regs; /* a bit for each register */
    uint32_t counter_count;

    /*
     * The frame's size, and the offsets of its areas from its base, which is the sp at the method's
     * entry.
     */
    int32_t size, spill, this_copy, jvmti_spill, gc_regs, gc_depth, gc_locals, gc_args, gc_stack;
    int32_t local0, stack0;
};

const struct jitscope_jet_block *jitscope_jet_block(const jitscope_jet_method *method);

/*
 * Gives a local's offset from the frame's base, and the register that the local owns or
 * JITSCOPE_JET_NO_REGISTER.
 */
jitscope_error *jitscope_jet_home(const jitscope_jet_method *method, unsigned slot, int32_t *offset,
                                  int *reg);

jitscope_error *jitscope_jet_address_of(const jitscope_jet_method *method, unsigned bci,
                                        uint64_t *address);
/*
 * Gives the bytecode that runs at IP. With IS_IP_PAST, IP is a return address, and the result is
 * the bytecode that made the call.
 */
jitscope_error *jitscope_jet_bci_at(const jitscope_jet_method *method, uint64_t ip, bool is_ip_past,
                                    unsigned *bci);

/*
 * Whether IP is in the warm-up: the start of the prologue, which allocates the frame. A stack
 * overflow there is raised as if by the caller.
 */
bool jitscope_jet_is_overflow_area(const jitscope_jet_method *method, uint64_t ip);

/* Frames */

struct jitscope_jet_frame {
    uint64_t ip;
    bool is_ip_past; /* IP is a return address */
    int tid;         /* only passed on to write_register */
    uint32_t known;  /* a bit for each register */
    uint64_t value[JITSCOPE_JET_REGISTERS];
    uint64_t saved_at[JITSCOPE_JET_REGISTERS]; /* 0 if the value is still in the register */
};

struct jitscope_jet_place {
    uint64_t address; /* 0 if the value is in the thread's register REG */
    int reg;
    uint64_t bits; /* as the frame holds them: null can be the heap's base */
};

/* Exact at every instruction. On IA-32, CALLER's stack pointer is still below the arguments. */
jitscope_error *jitscope_jet_unwind(const jitscope_jet_method *method,
                                    const struct jitscope_jet_frame *frame,
                                    struct jitscope_jet_frame *caller);

/* The stack pointer with which a handler of METHOD would be entered. */
jitscope_error *jitscope_jet_handler_sp(const jitscope_jet_method *method,
                                        const struct jitscope_jet_frame *frame, uint64_t *sp);

/*
 * Lists where FRAME holds references, in an array for the caller to free(). The roots are known at
 * a return address, in the warm-up, and in JVMTI mode at the start of a bytecode.
 */
jitscope_error *jitscope_jet_roots(const jitscope_jet_method *method,
                                   const struct jitscope_jet_frame *frame,
                                   struct jitscope_jet_place **roots, size_t *count);

jitscope_error *jitscope_jet_this(const jitscope_jet_method *method,
                                  const struct jitscope_jet_frame *frame,
                                  struct jitscope_jet_place *place);

/*
 * TYPE is I, J, F, D or L. JET's errors 4 and 3 are JITSCOPE_ERROR_INVALID_SLOT and
 * JITSCOPE_ERROR_TYPE_MISMATCH. A primitive that only some paths to here assign may be junk.
 */
jitscope_error *jitscope_jet_get_local(const jitscope_jet_method *method,
                                       const struct jitscope_jet_frame *frame, unsigned slot,
                                       char type, struct jitscope_jet_place *place);
/* Writes the local in the target. If the local is in a register, FRAME is updated too. */
jitscope_error *jitscope_jet_set_local(const jitscope_jet_method *method,
                                       struct jitscope_jet_frame *frame, unsigned slot, char type,
                                       uint64_t bits);

/* Profile counters */

struct jitscope_jet_counter {
    uint64_t address; /* of the counter's instructions */
    unsigned size;
    enum {
        JITSCOPE_JET_COUNTING,
        JITSCOPE_JET_PATCHED,
        JITSCOPE_JET_BEING_PATCHED, /* by the VM */
    } state;
    uint64_t count_address; /* of the 32-bit count; 0 unless the state is JITSCOPE_JET_COUNTING */
};

/* Reads the current state of backedge counter number INDEX from the code. */
jitscope_error *jitscope_jet_counter(const jitscope_jet_method *method, size_t index,
                                     struct jitscope_jet_counter *counter);

/*
 * Replaces each backedge counter that is counting by no-ops, and gives their number. Every thread
 * must be stopped. If one counter's code is not what it should be, none is changed.
 */
jitscope_error *jitscope_jet_patch_counters(const jitscope_jet_method *method, size_t *patched);

/* In a jitscope_vm */

/* Gives the method that FRAME runs, which lasts as long as FRAME, and FRAME's registers. */
jitscope_error *jitscope_jet_frame_of(jitscope_vm *vm, const jitscope_frame *frame,
                                      const jitscope_jet_method **method,
                                      struct jitscope_jet_frame *registers);

/* Lets these functions change a VM that was opened with callbacks. WRITER's `read` is not used. */
void jitscope_jet_allow_writes(jitscope_vm *vm, const struct jitscope_jet_target *writer);

/*
 * The output of `jitscope counters`, for the code that QUERY names, or for all code if QUERY is
 * NULL. With PATCH, the counters are patched out first. A VM that is not paused is paused for the
 * duration of the call.
 */
jitscope_error *jitscope_jet_report_counters(jitscope_vm *vm, unsigned options, const char *query,
                                             bool patch, char **report);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
