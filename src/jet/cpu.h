/*
 * What differs between the CPUs that JET compiles for, and the decoding of the few instructions
 * that matter here. Register numbers mirror enum AR in vm/jitrino/src/jet/enc.h.
 */
#pragma once

#include "jitscope_jet.h"

#define JET_BIT(number) (UINT32_C(1) << (number))

enum {
    JET_LONGEST_INSTRUCTION = 15,
    JET_NO_OP = 0x90,
    JET_COUNTER_LOAD_SIZE = 10, /* on x86-64, of the `mov` that loads a count's address */
};

struct jet_registers {
    unsigned count;
    uint8_t numbers[8];
};

struct jet_cpu {
    int word;
    unsigned general_count, register_count, sp, bp;
    const char *const *names;
    uint32_t callee_saved;
    struct jet_registers integer_homes, float_homes; /* that locals can own, in allocation order */
    struct jet_registers integer_arguments, float_arguments;
    bool pushes_arguments_in_order; /* so the last argument is next to the return address */
};

/* The CPU of every JET process that is read as a js_runtime. IA-32 needs jitscope_jet.h. */
extern const enum jitscope_jet_cpu jet_target_cpu;

/* Returns nullptr if there is no such CPU. */
const struct jet_cpu *jet_cpu(enum jitscope_jet_cpu cpu);

struct jet_instruction {
    enum { JET_PLAIN, JET_CALL, JET_RETURN, JET_BRANCH, JET_GROWS_STACK, JET_SETS_SP } kind;
    uint64_t next;
    uint64_t target; /* of a JET_BRANCH, or 0 if the branch is indirect */
    int64_t growth;  /* of the stack, in bytes */
    int64_t source;  /* for a load relative to the frame pointer, the offset; else 0 */
};

bool jet_cpu_decode(const struct jet_cpu *cpu, const uint8_t *bytes, size_t size, uint64_t pc,
                    struct jet_instruction *instruction);

/*
 * Fills in the state of COUNTER, whose address and size are set. BYTES starts JET_COUNTER_LOAD_SIZE
 * bytes before that address. Returns false if the code is not a counter.
 */
bool jet_cpu_read_counter(const struct jet_cpu *cpu, const uint8_t *bytes,
                          struct jitscope_jet_counter *counter);
