/* The interface that a decoder of one kind of JVM gives to the rest of the library. */
#pragma once

#include "model/crash.h"
#include "model/stack.h"
#include "target/target.h"

/* Where a walk is: about to take the frame that has these registers. */
struct js_walk {
    const struct jitscope_thread *thread;
    struct js_registers registers;
    enum js_arrival {
        JS_INTERRUPTED, /* the pc can be any instruction */
        JS_CALLED_OUT,  /* it called native code that the runtime took no note of */
        JS_CALLED,      /* it called generated code */
        JS_ANCHORED,    /* the registers are the anchor's */
    } arrival;
    struct js_anchor anchor; /* the next one that the walk will meet */
    bool may_run_java;       /* false if only native frames remain once the anchor is used */
    bool wants_native; /* all of a native caller's registers, and not only those that unwind it */
    bool is_over;
    bool has_java_frame;          /* so far */
    const char *gap;              /* why frames are missing here, though the walk can go on */
    const struct js_frame *taken; /* the frames so far */
    size_t taken_count;
    uint64_t return_barrier; /* set if the walk has met the pc that leads to frames in the heap */
    void *runtime_state;     /* starts as nullptr */
};

struct js_runtime;

/* A place in compiled code where a debugger can stop and see variables. */
struct js_pc_site {
    uint64_t pc;
    struct js_site *site;
};

/* The methods of a site alone, innermost first. */
struct js_inlining {
    const struct js_method *method;
    const struct js_inlining *outer;
    int depth; /* the number of those */
};

/* Either may be nullptr. */
static inline bool js_is_same_inlining(const struct js_inlining *a, const struct js_inlining *b)
{
    for (; a != b && a && b && a->method == b->method; b = b->outer)
        a = a->outer;
    return a == b;
}

/* A stretch of code: one of a stub's routines, or the instructions of one site. */
struct js_pc_range {
    struct js_range range;
    const char *name;                   /* of a routine */
    const struct js_site *site;         /* of instructions, unless only their methods were wanted */
    const struct js_inlining *inlining; /* in its place; nullptr if the runtime does not know */
};

/* Who has locked a monitor. */
struct js_holder {
    struct jitscope_thread *thread; /* nullptr if none of those that were offered */
    bool is_locked;
    bool is_anonymous; /* the monitor does not say by whom: only its holder knows */
    bool is_biased;    /* towards THREAD, which may or may not have locked it */
};

/* What a profiler reads or writes without the runtime's help. An address or offset may be 0. */
struct js_sampling {
    uint64_t anchor_offset; /* from a thread's handle to the three words of its anchor */
    unsigned sp_word, pc_word, fp_word;
    /* Code that is running cannot be freed until one of these counts has changed by its STEPS. */
    struct js_unloading_counter {
        uint64_t address;
        unsigned size, steps;
    } counters[2];
    bool counts_unloading;    /* so the same holds for the methods of a class */
    uint64_t debug_info_flag; /* a byte that has new code described between safepoints too */
};

struct js_runtime_ops {
    /* Drops all that was decoded. The arena and the target's pages are about to go. */
    void (*forget)(struct js_runtime *runtime);
    void (*destroy)(struct js_runtime *runtime);

    /* Both append jitscope_threads. */
    bool (*threads)(struct js_runtime *runtime, GPtrArray *threads, js_error **error);
    bool (*virtual_threads)(struct js_runtime *runtime, GPtrArray *threads, js_error **error);
    /* Fills in as much of the name and state as can be read. */
    void (*identify)(struct js_runtime *runtime, struct jitscope_thread *thread);

    /* Reads nothing if the runtime has code_ranges. Others keep their code anywhere. */
    bool (*owns)(const struct js_runtime *runtime, uint64_t pc);
    const struct js_code *(*code_at)(struct js_runtime *runtime, uint64_t pc, js_error **error);
    /* Appends js_codes in address order, and counts those that cannot be read. */
    bool (*list_code)(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped,
                      js_error **error);
    /* Appends the uint64_t pcs that have exact sites. */
    bool (*list_sites)(struct js_runtime *runtime, const struct js_code *code, GArray *pcs,
                       js_error **error);
    struct js_site *(*site_at)(struct js_runtime *runtime, const struct js_code *code, uint64_t pc,
                               js_error **error);

    /*
     * Optional. Appends js_pc_ranges in address order. They do not overlap, and may leave gaps.
     * Unless WANTS_LINES, one may stand for several sites that have the same methods.
     */
    bool (*list_pc_ranges)(struct js_runtime *runtime, const struct js_code *code, bool wants_lines,
                           GArray *ranges, js_error **error);
    /*
     * Optional, for a target that runs on. Looks at each of these js_codes and js_methods again,
     * and takes out those that have been freed or replaced since they were decoded.
     */
    void (*drop_stale)(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods);

    /* Optional. */
    void (*describe_sampling)(struct js_runtime *runtime, struct js_sampling *sampling);

    /* Appends js_pc_sites: those that the code passes in its normal course. */
    bool (*list_breakpoint_sites)(struct js_runtime *runtime, const struct js_code *code,
                                  GArray *stops, js_error **error);

    /* These three say what only the runtime knows. The first two append jitscope_notes. */
    bool (*explain_code)(struct js_runtime *runtime, const struct js_code *code, GArray *notes,
                         js_error **error);
    bool (*explain_frame)(struct js_runtime *runtime, const struct js_frame *frame, GArray *notes,
                          js_error **error);
    /* nullptr if ADDRESS is none of its own structures. */
    const char *(*explain_address)(struct js_runtime *runtime, uint64_t address);

    /* Starts the walk of an unmounted virtual thread. */
    bool (*begin_virtual)(struct js_runtime *runtime, struct js_walk *walk, js_error **error);
    /*
     * Fills FRAME from WALK, whose pc it owns, and moves WALK to the caller. On failure FRAME still
     * counts if its code is set.
     */
    bool (*step)(struct js_runtime *runtime, struct js_walk *walk, struct js_frame *frame,
                 js_error **error);

    /* Fills the variables and monitors of SITE's scopes, or sets its no_variables. */
    void (*describe)(struct js_runtime *runtime, struct js_site *site);
    /* Appends the js_monitors of an interpreted frame, outermost first. */
    bool (*interpreter_monitors)(struct js_runtime *runtime, const struct js_frame *frame,
                                 GArray *monitors, js_error **error);

    /*
     * Optional, as are the next three. For a compiled frame whose site does not list its monitors:
     * appends the uint64_t address of each object in it that its thread has locked. Fails if there
     * may be more.
     */
    bool (*locked_objects)(struct js_runtime *runtime, const struct js_frame *frame,
                           GArray *objects, js_error **error);
    /* MONITOR is the runtime's record of OBJECT's. Either may be 0. */
    struct js_holder (*holder_of)(struct js_runtime *runtime,
                                  struct jitscope_thread *const *threads, size_t count,
                                  uint64_t object, uint64_t monitor);
    /* Whether an interpreted frame may have been rebuilt from a compiled one. */
    bool (*may_be_deoptimized)(struct js_runtime *runtime, const struct js_frame *frame);
    /* Adds what the runtime has noted of a crash. */
    void (*describe_crash)(struct js_runtime *runtime, struct js_crash *crash);

    const struct js_class *(*class_of)(struct js_runtime *runtime, uint64_t object,
                                       js_error **error);
    /* The class of a js_method's HOLDER. */
    const struct js_class *(*holder_class)(struct js_runtime *runtime, uint64_t holder,
                                           js_error **error);
    /* The class that a java.lang.Class stands for. nullptr, with no error, for a primitive type. */
    const struct js_class *(*mirrored_class)(struct js_runtime *runtime, uint64_t mirror,
                                             js_error **error);
    /* Appends each loaded js_class that has this Java name. */
    bool (*find_classes)(struct js_runtime *runtime, const char *name, GPtrArray *classes,
                         js_error **error);
    /* The object that holds CLASS's static fields. */
    uint64_t (*statics_of)(struct js_runtime *runtime, const struct js_class *class,
                           js_error **error);
    /* The object that a JNI reference names. */
    uint64_t (*resolve_handle)(struct js_runtime *runtime, uint64_t handle, js_error **error);
    size_t (*array_length)(struct js_runtime *runtime, uint64_t array, js_error **error);
    /*
     * Where the object is now. BITS is a JS_FIELD_REFERENCE, or a plain one from FRAME, or from
     * code if FRAME is nullptr. Fails if that cannot be known.
     */
    uint64_t (*locate)(struct js_runtime *runtime, uint64_t bits, enum js_encoding encoding,
                       const struct js_frame *frame, js_error **error);
    /* Whether a reference may need more than decompression just now. */
    bool (*references_move)(struct js_runtime *runtime);
};

struct js_runtime {
    const struct js_runtime_ops *ops;
    struct js_target *target;
    struct js_arena arena; /* holds all that is decoded, until the next look at the target */
    bool is_partial;       /* some threads or code could not be listed in this look */
    bool lacks_names; /* some that are in the Java heap were unreadable, perhaps for a moment */

    /* A JS_FIELD_REFERENCE that is not 0 stands for base + (bits << shift), unless it has moved. */
    size_t reference_size;
    uint64_t reference_base;
    unsigned reference_shift;
    uint32_t array_bases[4]; /* by log2 of the element size; 0 until needed */
    bool has_flat_arrays;    /* an array of a class may hold value objects instead of references */
    uint64_t heap_start, heap_end; /* as reserved */
    uint64_t collecting_flag;      /* a byte that is set while a collection stops the world, or 0 */
    struct js_range code_ranges[32];
    size_t code_range_count;
};

/* Drops all that was decoded. */
static inline void js_runtime_forget(struct js_runtime *runtime)
{
    runtime->ops->forget(runtime);
    runtime->is_partial = runtime->lacks_names = false;
    js_arena_reset(&runtime->arena);
}

static inline bool js_is_collecting(const struct js_runtime *runtime)
{
    g_autoptr(js_error) ignored = nullptr;
    return runtime->collecting_flag &&
           js_read_u8(runtime->target, runtime->collecting_flag, &ignored);
}
