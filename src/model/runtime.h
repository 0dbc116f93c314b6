/* The interface that a decoder of one kind of JVM gives to the rest of the library. */
#pragma once

#include "model/crash.h"
#include "model/epoch.h"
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

/* An address within WALK's function. A return address can lie just past its function's end. */
static inline uint64_t js_walk_address(const struct js_walk *walk)
{
    return walk->registers.value[JS_PC] - (walk->arrival != JS_INTERRUPTED);
}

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

/* Generated code and its debug info. */
struct js_code_ops {
    /* Reads nothing if the runtime has code_ranges. Others keep their code anywhere. */
    bool (*owns)(const struct js_runtime *runtime, uint64_t pc);
    const struct js_code *(*code_at)(struct js_runtime *runtime, uint64_t pc, js_error **error);
    /* Appends js_codes in address order, and counts those that cannot be read. */
    bool (*list_code)(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped,
                      js_error **error);
    /*
     * For a target that runs on. Reads each of these js_codes and js_methods again, and takes out
     * those that have been freed or replaced since they were decoded.
     */
    void (*drop_stale)(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods);
    /*
     * Appends js_pc_ranges in address order. They do not overlap, and may leave gaps. Unless
     * WANTS_LINES, one may stand for several sites that have the same methods.
     */
    bool (*list_pc_ranges)(struct js_runtime *runtime, const struct js_code *code, bool wants_lines,
                           GArray *ranges, js_error **error);

    /* Appends the uint64_t pcs that have exact sites. */
    bool (*list_sites)(struct js_runtime *runtime, const struct js_code *code, GArray *pcs,
                       js_error **error);
    /* Appends a js_pc_site for each site that the code passes in its normal course. */
    bool (*list_breakpoint_sites)(struct js_runtime *runtime, const struct js_code *code,
                                  GArray *sites, js_error **error);
    struct js_site *(*site_at)(struct js_runtime *runtime, const struct js_code *code, uint64_t pc,
                               js_error **error);
    /* Fills the variables and monitors of SITE's scopes, or sets its no_variables. */
    void (*describe)(struct js_runtime *runtime, struct js_site *site);

    /* Appends js_facts and jitscope_notes that say what only the runtime knows of CODE. */
    bool (*explain_code)(struct js_runtime *runtime, const struct js_code *code, GArray *facts,
                         GArray *notes, js_error **error);
    /* Returns nullptr if ADDRESS is in none of the runtime's own structures. */
    const char *(*explain_address)(struct js_runtime *runtime, uint64_t address);
};

/* The frames of generated code. */
struct js_frame_ops {
    /*
     * Fills FRAME from WALK, whose pc the runtime owns, and moves WALK to the caller. On failure
     * FRAME still counts if its code is set.
     */
    bool (*step)(struct js_runtime *runtime, struct js_walk *walk, struct js_frame *frame,
                 js_error **error);
    /*
     * Returns the address that a reference stands for now. BITS is a JS_FIELD_REFERENCE, or a plain
     * reference from FRAME, or from code if FRAME is nullptr. Fails if that cannot be known.
     */
    uint64_t (*locate)(struct js_runtime *runtime, uint64_t bits, enum js_encoding encoding,
                       const struct js_frame *frame, js_error **error);
    /* Appends jitscope_notes that say what only the runtime knows of FRAME. */
    bool (*explain_frame)(struct js_runtime *runtime, const struct js_frame *frame, GArray *notes,
                          js_error **error);

    /* A runtime whose steps never give an interpreted frame leaves out the last two. */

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
    /* Fills in as much of the name and state as can be read. */
    void (*identify)(struct js_runtime *runtime, struct jitscope_thread *thread);
    /* Starts the walk of an unmounted virtual thread that list_virtual gave. */
    bool (*begin_virtual)(struct js_runtime *runtime, struct js_walk *walk, js_error **error);

    /*
     * For a compiled frame whose site does not list its monitors. Appends the uint64_t address of
     * each object in the frame that its thread has locked. Fails if there may be more.
     */
    bool (*locked_objects)(struct js_runtime *runtime, const struct js_frame *frame,
                           GArray *objects, js_error **error);
    /* MONITOR is the runtime's record of OBJECT's monitor. Either may be 0. */
    struct js_holder (*holder_of)(struct js_runtime *runtime,
                                  struct jitscope_thread *const *threads, size_t count,
                                  uint64_t object, uint64_t monitor);

    /* Adds what the runtime has noted of a crash. */
    void (*describe_crash)(struct js_runtime *runtime, struct js_crash *crash);
    void (*describe_sampling)(struct js_runtime *runtime, struct js_sampling *sampling);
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
};

struct js_runtime {
    const struct js_code_ops *code;
    const struct js_frame_ops *frames;
    const struct js_thread_ops *threads; /* nullptr if it knows only the kernel's threads */
    const struct js_heap_ops *heap;      /* nullptr if it cannot look into objects */
    void (*destroy)(struct js_runtime *runtime);

    struct js_target *target;
    struct js_epoch *epoch; /* receives all that is decoded; PAUSE_EPOCH outside JS_USE_EPOCH */
    struct js_epoch pause_epoch;
    bool is_partial; /* the latest list of threads or code had to leave some out */

    int thread_register; /* holds a thread's handle in generated code, if threads have handles */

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

/* The decoder has zeroed RUNTIME, and goes on to set its tables. */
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
/* Appends the unmounted virtual threads, of which a runtime with no such table has none. */
bool js_runtime_virtual_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error);

/* Where to read the stack of THREAD, which may be nullptr. */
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
