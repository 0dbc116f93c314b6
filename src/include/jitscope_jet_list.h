/*
 * The list by which an x86-64 JIT that emits Jitrino.JET's format shows its methods to jitscope.
 * The JIT defines `jitscope_jet_methods` as a dynamic symbol, and needs to link no library.
 */
#ifndef JITSCOPE_JET_LIST_H
#define JITSCOPE_JET_LIST_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define JITSCOPE_JET_LIST_VERSION 1

/* The rows of a class file's LineNumberTable, LocalVariableTable and exception table. */
struct jitscope_jet_line {
    uint16_t start_bci, line;
};

struct jitscope_jet_local {
    uint16_t start_bci, length, slot;
    const char *name, *descriptor;
};

struct jitscope_jet_handler {
    uint16_t start_bci, end_bci, handler_bci, catch_type;
};

/* Names are as in a class file, and shorter than 4096 bytes. */
struct jitscope_jet_entry {
    const struct jitscope_jet_entry *next;
    const void *code, *info;
    const uint8_t *bytecode;
    uint32_t code_size, info_size, bytecode_size, access_flags;
    const char *class_name, *name, *descriptor; /* shop/Cart, total, (I)J */
    const char *source_file;                    /* may be NULL */
    const struct jitscope_jet_handler *handlers;
    const struct jitscope_jet_line *lines;   /* optional */
    const struct jitscope_jet_local *locals; /* optional */
    uint16_t handler_count, line_count, local_count, max_locals;
};

/*
 * A reader may stop the JIT at any instruction. So complete an entry, then link it with one release
 * store, before its code can run. Unlink it with one store, before anything in it is freed.
 */
struct jitscope_jet_list {
    uint64_t version;        /* JITSCOPE_JET_LIST_VERSION */
    uint64_t null_reference; /* how a frame holds null: 0, or the base of a compressed heap */
    const struct jitscope_jet_entry *first;
};

extern struct jitscope_jet_list jitscope_jet_methods;

/*
 * Optional. For GDB's `jit break` to follow new code, the JIT defines this function with an empty
 * body that is not inlined, and calls it after linking each entry.
 */
void jitscope_jet_linked(const void *code);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
