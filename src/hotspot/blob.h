/* A code blob: compiled method, interpreter or stub. */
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
    HS_OTHER_STUB,
    HS_DEAD, /* compiled code that is not yet, or no longer, in use */
};

struct hs_code {
    struct js_code model;
    enum hs_code_kind kind;
    uint64_t blob, identity;
    bool is_unfinished; /* a compiler is still filling it */

    /* Of compiled code and wrappers. */
    struct hs_method *method;
    uint64_t verified_entry, osr_entry;
    /* Of compiled code. */
    uint64_t deopt_handlers[2];
    struct js_range pc_descs, scopes, oops, metadata, handlers, null_checks, dependencies;
};

const struct hs_code *hs_blob(struct hs_vm *vm, uint64_t blob, js_error **error);

/* Adds the blob's header, and that of its block, to the js_ranges of a prefetch. */
void hs_want_blob(const struct hs_vm *vm, uint64_t blob, GArray *ranges);

/* Tells apart the blobs that use an address in turn. A method's includes its compile id. */
uint64_t hs_blob_identity(const struct hs_vm *vm, uint64_t blob, bool is_method, js_error **error);

static inline bool hs_is_deopt_handler(const struct hs_code *code, uint64_t pc)
{
    return code->kind == HS_COMPILED &&
           (pc == code->deopt_handlers[0] || pc == code->deopt_handlers[1]);
}

static inline bool hs_range_has(struct js_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}
