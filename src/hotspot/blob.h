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
    HS_DISPATCH_STUBS, /* of virtual and interface calls */
    HS_OTHER_STUB,
    HS_DEAD, /* compiled code that is not yet, or no longer, in use */
};

constexpr int HS_MAX_FRAME_SIZE = 1 << 24;

struct hs_code {
    struct js_code model;
    enum hs_code_kind kind;
    uint64_t blob;                    /* of AOT code, which has no header, its start */
    const struct hs_library *library; /* of AOT code */
    uint64_t oop_maps;
    bool is_jvmci;
    bool hides_fp; /* its caller's frame pointer need not be in the usual slot */
    uint64_t identity;
    bool is_unfinished; /* a compiler is still filling it */

    /* Of compiled code and wrappers. */
    struct hs_method *method;
    uint64_t entry, verified_entry, osr_entry;
    /* Of compiled code. */
    uint64_t exception_handler, deopt_handlers[2];
    uint64_t deopt_call; /* where the first of those starts, if that is before its entry; or 0 */
    bool needs_stack_repair;    /* its frames may be larger than the frame size */
    uint64_t entry_barrier;     /* of JVMCI code, or 0 */
    int64_t original_pc_offset; /* where a deoptimized frame has its pc */
    struct js_range pc_descs, scopes, oops, metadata, handlers, null_checks, dependencies;
};

const struct hs_code *hs_blob(struct hs_vm *vm, uint64_t blob, js_error **error);

/* Adds the blob's header, and that of its block, to the js_ranges of a prefetch. */
void hs_add_blob_range(const struct hs_vm *vm, uint64_t blob, GArray *ranges);

/* Tells apart the blobs that use an address in turn. A method's includes its compile id. */
uint64_t hs_blob_identity(const struct hs_vm *vm, uint64_t blob, bool is_method, js_error **error);

static inline bool hs_is_deopt_handler(const struct hs_code *code, uint64_t pc)
{
    return code->kind == HS_COMPILED &&
           (pc == code->deopt_handlers[0] || pc == code->deopt_handlers[1]);
}

/* Where a frame that needs stack repair keeps its size, less the two words that link it. */
static inline int64_t hs_stack_repair_offset(const struct hs_code *code)
{
    return code->model.frame_size - 3 * JS_WORD;
}

static inline bool hs_range_has(struct js_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}
