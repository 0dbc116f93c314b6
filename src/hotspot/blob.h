/*
 * Decodes the header of a code blob: a compiled method, the interpreter or a stub. Mirrors
 * code/codeBlob.hpp and code/nmethod.hpp.
 */
#pragma once

#include "hotspot/method.h"

enum hs_code_kind {
    HS_COMPILED,
    HS_NATIVE_WRAPPER,
    HS_INTERPRETER_CODE,
    HS_METHOD_HANDLE_ADAPTERS,
    HS_STUB_ROUTINES,
    HS_DEOPTIMIZER,
    HS_EXCEPTION_BLOB,
    HS_UPCALL,
    HS_DISPATCH_STUBS, /* vtable and itable stubs */
    HS_CALL_ADAPTERS,  /* between interpreted and compiled code */
    HS_OTHER_STUB,
    HS_DEAD, /* compiled code that is not yet, or no longer, in use */
};

constexpr int HS_MAX_FRAME_SIZE = 1 << 24;

struct hs_code {
    struct js_code model;
    enum hs_code_kind kind;
    uint64_t blob;                    /* the CodeBlob; AOT code has none, so its start */
    const struct hs_library *library; /* nullptr unless the code is AOT */
    uint64_t oop_maps;
    bool is_jvmci;
    bool may_not_save_fp; /* the caller's frame pointer may not be in the usual slot */
    uint64_t identity;    /* see hs_blob_identity() */
    bool is_unfinished;   /* a compiler is still installing the nmethod */

    /* Set for compiled code and native wrappers. */
    struct hs_method *method;
    uint64_t entry, verified_entry, osr_entry;
    /* Set for compiled code only. */
    uint64_t exception_handler;
    uint64_t deopt_handlers[2]; /* the second is for method handle calls */
    uint64_t deopt_call;        /* start of deopt_handlers[0] if before its entry; else 0 */
    bool needs_stack_repair;    /* a frame may be larger than model.frame_size */
    uint64_t entry_barrier;     /* set for JVMCI code only */
    int64_t original_pc_offset; /* from sp to the original pc of a deoptimized frame */
    struct js_range pc_descs, scopes, oops, metadata, handlers, null_checks, dependencies;
};

const struct hs_code *hs_blob(struct hs_vm *vm, uint64_t blob, js_error **error);

/* Adds the header of the blob and of its HeapBlock to the js_ranges of a prefetch. */
void hs_add_blob_range(const struct hs_vm *vm, uint64_t blob, GArray *ranges);

bool hs_is_nmethod(const struct hs_vm *vm, uint64_t blob, js_error **error);

/*
 * Returns a hash that tells apart successive blobs at one address. For an nmethod, the hash
 * includes the compile id and the Method.
 */
uint64_t hs_blob_identity(const struct hs_vm *vm, uint64_t blob, bool is_method, js_error **error);

static inline bool hs_is_deopt_handler(const struct hs_code *code, uint64_t pc)
{
    return code->kind == HS_COMPILED &&
           (pc == code->deopt_handlers[0] || pc == code->deopt_handlers[1]);
}

/*
 * The offset from sp at which a frame that needs stack repair stores its real size. That size
 * excludes the return address and the saved frame pointer.
 */
static inline int64_t hs_stack_repair_offset(const struct hs_code *code)
{
    return code->model.frame_size - 3 * JS_WORD;
}

static inline bool hs_range_has(struct js_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}
