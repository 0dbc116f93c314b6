/*
 * Finds the functions of libjvm at which a breakpoint sees a change before any Java code can. They
 * are not exported, so they come from the symbol table of libjvm's file.
 */
#pragma once

#include "hotspot/vm.h"

/* An address is 0 if the symbol table lacks it. */
struct hs_hooks {
    /* A compiler thread passes a complete CodeBlob here, before any thread can enter its code. */
    uint64_t new_code;
    /* The loading thread passes each Klass here, before any of its methods can run. */
    uint64_t new_class;
    /* The call that finds the OSR code for an interpreted loop. Its second argument is a Method. */
    uint64_t osr_lookup;
    uint64_t compiler_thread_vtable; /* the first word of each CompilerThread */
};

struct hs_hooks hs_find_hooks(struct hs_vm *vm);
