/* Threads and their frames. */
#pragma once

#include "arch/registers.h"
#include "base/arena.h"
#include "model/code.h"

struct js_saved_register {
    uint64_t value, saved_at;
};

/* A machine frame. It holds one Java frame for each scope of its site. */
struct js_frame {
    enum jitscope_frame_kind kind;
    bool is_interrupted;       /* stopped at PC, which is therefore not a return address */
    bool is_entry;             /* the stub by which native code calls Java */
    bool is_signal;            /* the native frame that a signal handler returns to */
    bool is_pc_ambiguous;      /* PC does not identify the site: interpreted or deoptimized */
    bool is_in_heap;           /* part of a virtual thread's saved stack */
    bool has_field_references; /* all its references are encoded as in the heap */
    bool depends_on_heap;      /* the heap was read to find or to name the frame */
    bool has_monitors;         /* an interpreted frame whose monitor area is not empty */
    bool follows_gap;          /* some frames that this one called are missing */
    uint64_t pc, sp;
    uint64_t base;              /* constant for the frame's life, and above SP */
    const struct js_code *code; /* nullptr for a native frame */
    struct js_site *site;       /* nullptr unless it runs Java code */
    const struct jitscope_thread *thread;

    /* The known registers other than the pc and sp, packed in order of their numbers. */
    js_register_set known;
    struct js_saved_register *registers;
};

struct jitscope_frame {
    const struct js_frame *machine;
    size_t scope;
};

/*
 * An anchor records the last frame of generated code before a thread entered native code, as
 * HotSpot's JavaFrameAnchor does.
 */
struct js_anchor {
    uint64_t sp, pc, fp; /* sp is 0 if no anchor is set */
};

enum js_wait {
    JS_NOT_WAITING,
    JS_WAITING_TO_LOCK,
    JS_WAITING_ON,
    JS_PARKED_FOR,
    JS_WAITING_FOR_CLASS, /* for a class that another thread is initializing */
};

/* A monitor that one of a thread's frames has locked, or is about to. */
struct js_lock {
    size_t frame; /* an index into the thread's frames */
    enum { JS_HELD, JS_BEING_TAKEN, JS_RELEASED_TO_WAIT } state;
    const char *class_name; /* nullptr if the object is unavailable */
    uint64_t address;       /* 0 if the object was never allocated */
    bool is_eliminated;
};

/* Internal options of a thread, which extend jitscope_option. */
enum {
    /* Recover all registers where generated code returns to native code. */
    JS_FOR_DEBUGGER = 1 << 16,
    /* No variables will be read, so threads that hold no locks may share equal stacks. */
    JS_NAMES_ONLY = 1 << 17,
};

struct js_stack_trace {
    const struct js_frame *machine_frames;
    size_t machine_frame_count;
    const struct jitscope_frame *frames; /* those that the options ask for */
    size_t frame_count;
    bool may_hold_monitors, depends_on_heap; /* set if true of at least one frame */
    bool is_shared;                          /* the frames are those of an earlier thread */
};

struct jitscope_thread {
    int tid;
    int signal; /* the signal that the thread crashed with, or 0 */
    /*
     * The signal that ended the process. It differs from SIGNAL if the JVM reported a fault and
     * then aborted.
     */
    int final_signal;
    uint64_t handle;         /* the runtime's record, such as a JavaThread; 0 if none */
    uint64_t thread_pointer; /* pthread_t */
    struct js_range stack;   /* the bounds that the runtime recorded */
    unsigned options;        /* of jitscope_option */
    struct js_anchor anchor;
    /* If set, the stack must be read from this sample's copy, and frames store no registers. */
    struct js_target *sample;
    bool is_stale;            /* the sample is too old to be joined to frames in the heap */
    bool has_last_java_frame; /* the anchor is set, and no Java frame is newer */
    bool is_blocked;          /* has a last Java frame, and is in a wait inside the VM */
    bool is_in_native;
    bool may_run_java; /* false if any Java frames are known to start at the anchor */

    /* Filled by js_thread_ops.identify. */
    bool is_identified;
    const char *name;
    bool is_name_unverified; /* the name was read during a collection */
    const char *state;       /* such as "RUNNABLE"; nullptr if unknown */
    const char *activity;    /* such as "in native code" */
    bool is_daemon, is_virtual;
    int64_t java_id;
    uint64_t object;                       /* the java.lang.Thread */
    const struct jitscope_thread *mounted; /* the virtual thread that this one carries */
    enum js_wait wait;
    uint64_t wait_object;  /* 0 if unreadable, or if only the frames can tell */
    uint64_t wait_monitor; /* the runtime's own record of that object's monitor, or 0 */
    const char *wait_class_name;
    uint64_t park_owner;  /* the Thread object that owns the lock that this one is parked for */
    uint64_t initializer; /* the handle of the thread that initializes the awaited class */
    int64_t owner_id;     /* the id that a monitor stores as its owner, if not the handle */

    /* Filled by the walk. */
    bool is_walked;
    bool has_moved; /* the pause left the thread in a system call, and it has run since */
    struct js_stack_trace walked;
    const char *problem;

    /* Filled by js_find_locks(). */
    bool has_locks;
    const struct js_lock *locks; /* innermost first */
    size_t lock_count;

    /*
     * Filled by js_find_holders(): the threads that this one waits for. Only a read lock has
     * several holders.
     */
    struct jitscope_thread *const *holders;
    size_t holder_count;
    bool is_queued; /* the "holder" is only ahead in the lock's queue */
};

/*
 * Sets FRAME's pc and sp, and copies the other known registers into ARENA unless nothing will read
 * them.
 */
void js_frame_save_registers(struct js_frame *frame, const struct js_registers *registers,
                             struct js_arena *arena);
/* After a write to ADDRESS, updates any register of FRAME that was saved there. */
void js_frame_reload_registers(const struct js_frame *frame, uint64_t address, const void *bytes,
                               size_t size);
bool js_frame_register(const struct js_frame *frame, int number, struct js_saved_register *saved);

static inline bool js_frame_may_hold_monitors(const struct js_frame *frame)
{
    return frame->has_monitors || (frame->site && frame->site->may_hold_monitors);
}

static inline struct js_scope *js_frame_scope(const struct jitscope_frame *frame)
{
    return frame->machine->site ? &frame->machine->site->scopes[frame->scope] : nullptr;
}
