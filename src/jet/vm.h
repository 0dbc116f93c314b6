/*
 * The js_runtime for a process that runs code from Jitrino.JET, the baseline compiler of Apache
 * Harmony's DRLVM.
 *
 * The upstream paths in this folder are those of the harmony-drlvm repository in March 2010, where
 * JET itself is in vm/jitrino/src/jet.
 */
#pragma once

#include "jet/finder.h"
#include "jet/frame.h"

/* What the JET decoder has decoded in one epoch. */
struct jet_caches {
    GArray *entries;     /* of jet_entry; nullptr until needed */
    unsigned page_drops; /* the target's count when ENTRIES were read */
    uint64_t null_reference;
    GHashTable *codes;      /* jet_codes, by start address */
    GHashTable *sites;      /* jet_sites, by pc and whether the pc is a return address */
    GPtrArray *methods;     /* owns the jitscope_jet_method of each jet_code */
    const void *m2n_frames; /* DRLVM's, in the arena; reset whenever ENTRIES are read again */
};

struct jet_vm {
    struct js_runtime runtime;
    struct jet_finder *finder;
    struct jitscope_jet_target writer;
    int registers[JITSCOPE_JET_REGISTERS]; /* the js_arch register numbers, by JET's numbers */
};

struct jet_code {
    struct js_code model;
    struct jet_entry entry;
    uint64_t info;
    jitscope_jet_method *method; /* nullptr for a stub, and for another compiler's code */
    const char *not_jet;         /* for another compiler's code, why it cannot be decoded */
};

struct jet_site {
    struct js_site model;
    struct js_scope scope;
    const struct jet_code *code;
    struct jet_point point;
    bool is_described;
};

/* Returns nullptr, with no error, if the target shows no sign of JET. */
struct js_runtime *jet_open(struct js_target *target, js_error **error);

/* Whether jet_open() made RUNTIME. */
bool jet_is_runtime(const struct js_runtime *runtime);

static inline struct jet_vm *jet_vm_of(struct js_runtime *runtime)
{
    return (struct jet_vm *)runtime;
}

struct jet_caches *jet_caches(const struct js_runtime *runtime);

/* Returns nullptr unless JET compiled CODE. */
static inline const jitscope_jet_method *jet_method_of(const struct js_code *code)
{
    return code ? ((const struct jet_code *)code)->method : nullptr;
}

/* FRAME's registers, by JET's numbers. */
struct jitscope_jet_frame jet_frame_of(const struct jet_vm *vm, const struct js_frame *frame);
