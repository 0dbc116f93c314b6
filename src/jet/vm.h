/* A process that runs JET's code, as a runtime. */
#pragma once

#include "jet/finder.h"
#include "jet/frame.h"

/* What the JET decoder has decoded in one epoch. */
struct jet_caches {
    GArray *entries;     /* nullptr until needed */
    unsigned page_drops; /* the target's, when they were read */
    uint64_t null_reference;
    GHashTable *codes;        /* by start */
    GHashTable *sites;        /* by pc, and whether it is a return address */
    GPtrArray *methods;       /* owns those of the codes */
    const void *stub_records; /* of DRLVM, in the arena; nullptr whenever ENTRIES are read again */
};

struct jet_vm {
    struct js_runtime runtime;
    struct jet_finder *finder;
    struct jitscope_jet_target writer;
    int registers[JITSCOPE_JET_REGISTERS]; /* the model's numbers, by JET's */
};

struct jet_code {
    struct js_code model;
    struct jet_entry entry;
    uint64_t info;
    jitscope_jet_method *method; /* nullptr for a stub, and for another compiler's code */
    const char *not_jet;         /* the reason, for the latter */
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

/* nullptr unless JET compiled CODE. */
static inline const jitscope_jet_method *jet_method_of(const struct js_code *code)
{
    return code ? ((const struct jet_code *)code)->method : nullptr;
}

/* FRAME's registers, by JET's numbers. */
struct jitscope_jet_frame jet_frame_of(const struct jet_vm *vm, const struct js_frame *frame);
