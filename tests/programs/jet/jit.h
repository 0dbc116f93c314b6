/* A small JIT whose frames and info blocks have Jitrino.JET's format, for x86-64. */
#pragma once

#include <jitscope_jet_list.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As the processor numbers them. No local owns rax, so 0 also means none. */
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R12 = 12, R13, R14, R15, XMM };
constexpr int MAX_SLOTS = 16;
constexpr int MAX_BYTECODE = 128;
constexpr int STATIC = 0x8;
constexpr int SYNCHRONIZED = 0x20;

struct method {
    struct jitscope_jet_entry entry; /* the compiler fills in the code and the info block */
    int registers[MAX_SLOTS];        /* those that JET would give to the locals */

    const uint8_t *addresses[MAX_BYTECODE];
    const uint8_t *counter; /* its last one */
    uint32_t backedges;
    uint64_t body_sp; /* stored by the code, each time that its prologue ends */
};

/* An operand of ldc or of an invoke. */
struct constant {
    const char *descriptor;
    uint64_t bits; /* of a method, its code */
};

struct compiler {
    uint8_t *next; /* executable */
    const struct constant *pool;
    uint64_t null_reference;
    uint64_t thrower; /* the function that athrow calls */
    bool is_jvmti;
};

void compile(struct compiler *compiler, struct method *method);

/* The VM around it. list.c exports a list, and the drlvm files mimic DRLVM. */
void host_start(uint64_t null_reference);
void host_attach_thread(void);
void host_publish(struct method *method);
/* FUNCTION takes one argument at most. */
uint64_t host_wrap_native(void (*function)(void));
void host_enter(const void *code);
/* From a signal handler: makes the interrupted code seem to have called FUNCTION. */
void host_divert(void *context, void (*function)(void));

#ifdef __cplusplus
}
#endif
