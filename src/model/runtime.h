/* The interface that a decoder of one kind of JVM gives to the rest of the library. */
#pragma once

#include "model/crash.h"
#include "model/epoch.h"
#include "model/stack.h"
#include "target/target.h"

/* The state of a stack walk. REGISTERS belong to the frame that it will unwind next. */
struct js_walk {
    const struct jitscope_thread *thread;
    struct js_registers registers;
    /* How the walk reached that frame, which limits where its pc can be. */
    enum js_arrival {
        JS_INTERRUPTED, /* the pc can be any instruction */
        JS_CALLED_OUT,  /* it called native code or a stub, and no anchor was used */
        JS_CALLED,      /* it called generated code */
        JS_ANCHORED,    /* the registers are the anchor's */
    } arrival;
    struct js_anchor anchor; /* the next anchor that the walk will meet */
    bool may_run_java;       /* false if only native frames remain once the anchor is used */
    /* Recover all registers of a native caller, and not only those needed to unwind it. */
    bool wants_native;
    bool is_over;
    bool has_java_frame;           /* among the frames so far */
    const char *gap;               /* why frames are missing here, though the walk can go on */
    const struct js_frame *frames; /* the frames so far */
    size_t frame_count;
    uint64_t return_barrier; /* the pc that leads to frames in the heap, if the walk met it */
    bool has_reached_heap;   /* the walk has entered a virtual thread's saved stack */
    bool has_yielded;        /* since its sample, so the saved stack may be that of a later call */
    void *runtime_state;     /* private to the runtime; starts as nullptr */
};

/* Returns an address inside the current function. A return address may lie just past its end. */
static inline uint64_t js_walk_address(const struct js_walk *walk)
{
    return walk->registers.value[JS_PC] - (walk->arrival != JS_INTERRUPTED);
}

struct js_runtime;

/* A pc in compiled code where a breakpoint can be set and variables can be read. */
struct js_pc_site {
    uint64_t pc;
    struct js_site *site;
};

/* The chain of inlined methods at a site, innermost first, without bcis or variables. */
struct js_inlining {
    const struct js_method *method;
    const struct js_inlining *outer;
    int depth; /* the length of the OUTER chain */
};

/* Whether two chains have the same methods. Either may be nullptr. */
static inline bool js_is_same_inlining(const struct js_inlining *a, const struct js_inlining *b)
{
    for (; a != b && a && b && a->method == b->method; b = b->outer)
        a = a->outer;
    return a == b;
}

/* A pc range covers one routine of a stub, or the instructions that belong to one site. */
struct js_pc_range {
    struct js_range range;
    const char *name;                   /* set for a stub's routine */
    const struct js_site *site;         /* set for other code, unless only methods were wanted */
    const struct js_inlining *inlining; /* replaces SITE then; nullptr if unknown */
    /* If not 0, only this many of its methods, from the outermost inwards, are more than a guess.
     */
    size_t proved;
};

/* The thread that has locked a monitor, as far as the runtime can tell. */
struct js_holder {
    struct jitscope_thread *thread; /* nullptr if it is none of the candidate threads */
    bool is_locked;
    bool is_anonymous; /* the monitor does not name its owner; only the owner records it */
    bool is_biased;    /* the lock is biased towards THREAD, which may or may not hold it */
};

/* The hash tells apart the pieces of code, or the methods, that have had one address. */
struct js_identity {
    uint64_t address, hash;
};

/* A copy of a stack, and the registers of its top frame. */
struct js_copied_stack {
    struct js_span span;
    uint64_t pc, fp;
};

constexpr int JS_MAX_COUNTERS = 5;
/* Code that is running now cannot be freed until the counters have made this many code steps. */
constexpr int JS_STEPS_TO_FREE_CODE = 2;

/* The VM data that a profiler reads or writes directly. An unknown address or offset is 0. */
struct js_sampling {
    uint64_t anchor_offset; /* from a thread's handle to the three words of its anchor */
    unsigned sp_word, pc_word, fp_word;
    struct js_unloading_counter {
        uint64_t address;
        unsigned size;
        unsigned code_steps; /* for each increment */
        bool is_cycle;       /* it has only a few values, and any changes count as one code step */
        bool counts_classes; /* it changes before an unloaded class's memory is reused */
        /* If it is not 0, any code step may free the old methods of a redefined class. */
        bool counts_redefinitions;
        /* While it equals the first counter, no pass is in progress, and cycles are no step. */
        bool counts_finished_passes;
    } counters[JS_MAX_COUNTERS];
    size_t counter_count;         /* 0 unless they cover both code and classes */
    bool frees_methods_like_code; /* a running method too is safe until those code steps */
    /* These are set if there are counters. */
    struct js_identity (*identify_code)(const struct js_code *code);
    struct js_identity (*identify_method)(const struct js_method *method);
    /*
     * Appends the js_identities of the compiled and interpreted methods that the js_copied_stacks
     * STACKS may hold. It reads only through TARGET and uses no epoch, so any thread may call it.
     */
    void (*identify_frames)(const struct js_runtime *runtime, struct js_target *target,
                            const GArray *stacks, GArray *identities);
    /*
     * The address of the flag that makes compilers describe new code between safepoints too:
     * HotSpot's DebugNonSafepoints.
     */
    uint64_t debug_info_flag;
};

/* Generated code and its debug info. */
struct js_code_ops {
    /*
     * Whether PC is in the runtime's generated code. This reads no memory if the runtime has
     * code_ranges. A runtime without them may have code at any address.
     */
    bool (*owns)(const struct js_runtime *runtime, uint64_t pc);
    const struct js_code *(*code_at)(struct js_runtime *runtime, uint64_t pc, js_error **error);
    /* Appends js_codes in address order, and counts those that cannot be read. */
    bool (*list_code)(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped,
                      js_error **error);
    /*
     * Revalidates CODES and METHODS in a running target. Reads each one again, and removes from its
     * array any that was freed or replaced since it was decoded.
     */
    void (*revalidate)(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods);
    /*
     * Appends js_pc_ranges in address order. They do not overlap, and may leave gaps. Unless
     * WANTS_LINES, one range may cover several sites that have the same methods.
     */
    bool (*list_pc_ranges)(struct js_runtime *runtime, const struct js_code *code, bool wants_lines,
                           GArray *ranges, js_error **error);

    /* Appends the uint64_t pcs that have exact sites. */
    bool (*list_sites)(struct js_runtime *runtime, const struct js_code *code, GArray *pcs,
                       js_error **error);
    /* Appends a js_pc_site for each site that normal execution of CODE passes through. */
    bool (*list_breakpoint_sites)(struct js_runtime *runtime, const struct js_code *code,
                                  GArray *sites, js_error **error);
    /*
     * Appends the uint64_t pcs of the first safepoints that execution can reach from PC in CODE,
     * the likeliest first. A 0 stands for CODE's return. This function is optional.
     */
    void (*list_next_safepoints)(struct js_runtime *runtime, const struct js_code *code,
                                 uint64_t pc, GArray *pcs);
    struct js_site *(*site_at)(struct js_runtime *runtime, const struct js_code *code, uint64_t pc,
                               js_error **error);
    /* Fills the variables and monitors of SITE's scopes, or sets its no_variables. */
    void (*describe)(struct js_runtime *runtime, struct js_site *site);

    /*
     * Reads the entry that the ldc, field access or call at BCI refers to. METHOD's body is loaded.
     * Without this optional function, no dead variable is recovered.
     */
    bool (*read_pool_entry)(struct js_runtime *runtime, const struct js_method *method,
                            unsigned bci, struct js_pool_entry *entry, js_error **error);
    /* Goes with read_pool_entry. Gives the class that the member at BCI names, if it is resolved.
     */
    const struct js_class *(*read_pool_class)(struct js_runtime *runtime,
                                              const struct js_method *method, unsigned bci,
                                              js_error **error);

    /* Appends js_facts and jitscope_notes that say what only the runtime knows of CODE. */
    bool (*explain_code)(struct js_runtime *runtime, const struct js_code *code, GArray *facts,
                         GArray *notes, js_error **error);
    /* Returns nullptr if ADDRESS is in none of the runtime's own structures. */
    const char *(*explain_address)(struct js_runtime *runtime, uint64_t address);
};

/* The frames of generated code. */
struct js_frame_ops {
    /*
     * Fills FRAME from WALK, whose pc the runtime owns, and moves WALK to the caller. After a
     * failure FRAME is still valid if its code is set.
     */
    bool (*step)(struct js_runtime *runtime, struct js_walk *walk, struct js_frame *frame,
                 js_error **error);
    /*
     * Returns the current address of the object that a reference refers to, or fails if that cannot
     * be known. BITS is a JS_FIELD_REFERENCE, or else a plain reference that comes from FRAME or,
     * if FRAME is nullptr, from code.
     */
    uint64_t (*locate)(struct js_runtime *runtime, uint64_t bits, enum js_encoding encoding,
                       const struct js_frame *frame, js_error **error);
    /* Appends jitscope_notes that say what only the runtime knows of FRAME. */
    bool (*explain_frame)(struct js_runtime *runtime, const struct js_frame *frame, GArray *notes,
                          js_error **error);

    /* A runtime that has no interpreted frames leaves the last two nullptr. */

    /* Appends the js_monitors of an interpreted frame, outermost first. */
    bool (*interpreter_monitors)(struct js_runtime *runtime, const struct js_frame *frame,
                                 GArray *monitors, js_error **error);
    /* Whether an interpreted frame may have been rebuilt from a compiled one. */
    bool (*may_be_deoptimized)(struct js_runtime *runtime, const struct js_frame *frame);
};

/* Java threads and their locks. */
struct js_thread_ops {
    /* Both append jitscope_threads. */
    bool (*list)(struct js_runtime *runtime, GPtrArray *threads, js_error **error);
    bool (*list_virtual)(struct js_runtime *runtime, GPtrArray *threads, js_error **error);
    /* A quick test. It is false only if list_virtual would find none. */
    bool (*may_have_virtual)(struct js_runtime *runtime);
    /* Fills in as much of the name and state as can be read. */
    void (*identify)(struct js_runtime *runtime, struct jitscope_thread *thread);
    /* Starts the walk of an unmounted virtual thread that list_virtual gave. */
    bool (*begin_virtual)(struct js_runtime *runtime, struct js_walk *walk, js_error **error);

    /*
     * Appends the uint64_t address of each object in FRAME that its thread has locked, for a
     * compiled frame whose site does not list its monitors. Fails if the list may be incomplete.
     */
    bool (*locked_objects)(struct js_runtime *runtime, const struct js_frame *frame,
                           GArray *objects, js_error **error);
    /*
     * Finds which of THREADS has locked OBJECT. MONITOR is the runtime's record of the object's
     * monitor. Either OBJECT or MONITOR may be 0.
     */
    struct js_holder (*holder_of)(struct js_runtime *runtime,
                                  struct jitscope_thread *const *threads, size_t count,
                                  uint64_t object, uint64_t monitor);

    /* Adds to CRASH what the runtime recorded about it. */
    void (*describe_crash)(struct js_runtime *runtime, struct js_crash *crash);
    void (*describe_sampling)(struct js_runtime *runtime, struct js_sampling *sampling);
};

/* One frame of a Throwable's stack trace. */
struct js_trace_element {
    struct jitscope_position position;
    bool is_native;
};

/* Objects and classes. Call these through model/heap.h, which describes them. */
struct js_heap_ops {
    const struct js_class *(*class_of)(struct js_runtime *runtime, uint64_t object,
                                       js_error **error);
    const struct js_class *(*holder_class)(struct js_runtime *runtime, uint64_t holder,
                                           js_error **error);
    const struct js_class *(*mirrored_class)(struct js_runtime *runtime, uint64_t mirror,
                                             js_error **error);
    bool (*find_classes)(struct js_runtime *runtime, const char *name, GPtrArray *classes,
                         js_error **error);
    uint64_t (*statics_of)(struct js_runtime *runtime, const struct js_class *class,
                           js_error **error);
    uint64_t (*resolve_handle)(struct js_runtime *runtime, uint64_t handle, js_error **error);
    size_t (*array_length)(struct js_runtime *runtime, uint64_t array, js_error **error);
    bool (*references_move)(struct js_runtime *runtime);
    bool (*find_class_names)(struct js_runtime *runtime, const char *simple_name, GPtrArray *names,
                             js_error **error);
    const struct js_class *const *(*interfaces_of)(struct js_runtime *runtime,
                                                   const struct js_class *class, js_error **error);
    bool (*has_begun_initializing)(struct js_runtime *runtime, const struct js_class *class,
                                   js_error **error);
    bool (*find_methods)(struct js_runtime *runtime, const struct js_class *class, const char *name,
                         GPtrArray *methods, js_error **error);
    const char *(*returned_field)(struct js_runtime *runtime, const struct js_method *method,
                                  js_error **error);
    /* Appends at most LIMIT js_trace_elements from the object in Throwable.backtrace. */
    bool (*read_backtrace)(struct js_runtime *runtime, uint64_t backtrace, size_t limit,
                           GArray *trace, js_error **error);
};

struct js_runtime {
    const struct js_code_ops *code;
    const struct js_frame_ops *frames;
    const struct js_thread_ops *threads; /* nullptr if only the kernel's threads are known */
    const struct js_heap_ops *heap;      /* nullptr if objects cannot be read */
    void (*destroy)(struct js_runtime *runtime);

    struct js_target *target;
    struct js_epoch *epoch; /* owns what is decoded now; PAUSE_EPOCH outside JS_USE_EPOCH */
    struct js_epoch pause_epoch;
    bool is_partial; /* some threads, code or variables were unreadable and left out */
    /* A debugger has changed a variable, so slots that the bytecode keeps equal may differ. */
    bool has_been_assigned;

    int thread_register; /* holds a thread's handle in generated code, if threads have handles */

    /* A nonzero JS_FIELD_REFERENCE decodes to base + (bits << shift), unless its object moved. */
    size_t reference_size;
    uint64_t reference_base;
    unsigned reference_shift;
    /*
     * The offset of an array's first element, by log2 of the element size. Each is 0 until needed.
     */
    uint32_t array_bases[4];
    bool has_flat_arrays;          /* an object array may hold value objects inline */
    uint64_t heap_start, heap_end; /* the reserved range */
    /* The address of a byte that is set during a stop-the-world collection, or 0. */
    uint64_t collecting_flag;
    uint64_t collection_count; /* the address of an int that counts the collections, or 0 */
    struct js_range code_ranges[32];
    size_t code_range_count;
};

/* RUNTIME must be zeroed, apart from its tables. A reference starts as one word wide. */
void js_runtime_init(struct js_runtime *runtime, struct js_target *target);
/* The target stays open. */
void js_runtime_destroy(struct js_runtime *runtime);

typedef struct {
    struct js_runtime *runtime;
    struct js_epoch *outer;
} js_epoch_scope;

js_epoch_scope js_enter_epoch(struct js_runtime *runtime, struct js_epoch *epoch);
void js_leave_epoch(const js_epoch_scope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(js_epoch_scope, js_leave_epoch)

/* Makes EPOCH the runtime's current one until the end of the enclosing block. */
#define JS_USE_EPOCH(runtime, epoch)                                                               \
    [[maybe_unused]] g_auto(js_epoch_scope) epoch_scope = js_enter_epoch(runtime, epoch)

/* Appends the runtime's jitscope_threads, or the kernel's if it has no table for threads. */
bool js_runtime_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error);
/* Appends the unmounted virtual threads. A runtime with no table for threads has none. */
bool js_runtime_virtual_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error);

/* Returns the target that THREAD's stack is read from. THREAD may be nullptr. */
static inline struct js_target *js_stack_target(const struct js_runtime *runtime,
                                                const struct jitscope_thread *thread)
{
    return thread && thread->sample ? thread->sample : runtime->target;
}

static inline bool js_is_collecting(const struct js_runtime *runtime)
{
    g_autoptr(js_error) ignored = nullptr;
    return runtime->collecting_flag &&
           js_read_u8(runtime->target, runtime->collecting_flag, &ignored);
}
