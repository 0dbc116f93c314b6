/*
 * A finder lists a process's methods and reads their metadata. There are two: list.c reads a JIT's
 * exported list, and drlvm.c reads DRLVM's structures.
 */
#pragma once

#include "jitscope_jet_list.h"
#include "model/runtime.h"

constexpr int JET_MAX_METHODS = 4 * 1000 * 1000;

struct jet_entry {
    uint64_t start, end; /* of a method's code, or of a range of stubs */
    uint64_t record;     /* the address from which the finder reads the metadata; 0 for stubs */
};

/* What a finder knows of a method. Names are as in a class file, and live in the arena. */
struct jet_metadata {
    uint64_t info, info_size, bytecode, bytecode_size, holder;
    const char *class_name, *name, *descriptor, *source_file;
    unsigned access, max_locals;
    struct jitscope_jet_handler *handlers;
    struct js_line *lines;
    struct js_declared_local *locals;
    size_t handler_count, line_count, local_count;
    const char *not_jet; /* why JET's format does not apply to the method, or nullptr */
};

struct jet_finder {
    /* Appends jet_entries in any order. On failure, the entries appended so far are valid. */
    bool (*list)(struct jet_finder *finder, GArray *entries, uint64_t *null_reference,
                 js_error **error);
    bool (*read)(struct jet_finder *finder, const struct jet_entry *entry,
                 struct jet_metadata *metadata, js_error **error);
    /*
     * Moves WALK from a stub to its caller. nullptr unless the VM generates stubs. In a VM that
     * does, all code that is in no file and no method counts as a stub.
     */
    bool (*leave_stub)(struct jet_finder *finder, struct js_walk *walk, bool *is_entry,
                       js_error **error);

    struct js_target *target;
    struct js_runtime *runtime;
};

/* Both return nullptr, with no error, for a target of another kind. g_free() frees the result. */
struct jet_finder *jet_open_list(struct js_target *target, js_error **error);
struct jet_finder *jet_open_drlvm(struct js_target *target, js_error **error);
