/* What differs between the CPUs that JET compiles for, and the few instructions that matter. */
#pragma once

#include "jitscope_jet.h"

#define JET_BIT(number) (UINT32_C(1) << (number))

enum { JET_LONGEST_INSTRUCTION = 15, JET_NO_OP = 0x90, JET_COUNTER_LEAD = 10 };

struct jet_registers {
    unsigned count;
    uint8_t numbers[8];
};

struct jet_cpu {
    int word;
    unsigned general_count, register_count, sp, bp;
    const char *const *names;
    uint32_t callee_saved;
    struct jet_registers integer_homes, real_homes; /* that locals can own, best first */
    struct jet_registers integer_arguments, real_arguments;
    bool pushes_arguments_in_order; /* so the last one is next to the return address */
};

/* The CPU of every target that the rest of the library reads. */
extern const enum jitscope_jet_cpu jet_own_cpu;

/* nullptr if there is no such CPU. */
const struct jet_cpu *jet_cpu(enum jitscope_jet_cpu cpu);

struct jet_instruction {
    enum { JET_PLAIN, JET_CALL, JET_RETURN, JET_BRANCH, JET_GROWS_STACK, JET_SETS_SP } kind;
    uint64_t next;
    uint64_t target; /* of a JET_BRANCH, or 0 if it is indirect */
    int64_t growth;  /* of the stack, in bytes */
    int64_t source;  /* the offset from the frame pointer that it loads a register from, or 0 */
};

bool jet_cpu_decode(const struct jet_cpu *cpu, const uint8_t *bytes, size_t size, uint64_t pc,
                    struct jet_instruction *instruction);

/*
 * Fills in the state of COUNTER, whose address and size are set. BYTES starts JET_COUNTER_LEAD
 * bytes before it. False if they are not a counter.
 */
bool jet_cpu_read_counter(const struct jet_cpu *cpu, const uint8_t *bytes,
                          struct jitscope_jet_counter *counter);
