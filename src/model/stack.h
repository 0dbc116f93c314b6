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
    bool is_interrupted;       /* stopped at PC, instead of being due to return there */
    bool is_entry;             /* the stub by which native code calls Java */
    bool is_signal;            /* the native frame that a signal handler returns to */
    bool is_pc_ambiguous;      /* PC does not tell its site: interpreted, or deoptimized */
    bool is_in_heap;           /* part of a virtual thread's saved stack */
    bool has_field_references; /* all its references are encoded as in the heap */
    bool depends_on_heap;      /* objects were read to find or to name it */
    bool has_monitors;         /* of an interpreted frame: it has room for some */
    bool follows_gap;          /* the frames that it called were not walked */
    uint64_t pc, sp;
    uint64_t base;              /* constant for the frame's life, and above SP */
    const struct js_code *code; /* nullptr for a native frame */
    struct js_site *site;       /* nullptr unless it runs Java code */
    const struct jitscope_thread *thread;

    /* The other known registers, packed in order. */
    js_register_set known;
    struct js_saved_register *registers;
};

struct jitscope_frame {
    const struct js_frame *machine;
    size_t scope;
};

/* The last frame of generated code below some native frames, as the runtime recorded it. */
struct js_anchor {
    uint64_t sp, pc, fp; /* sp is 0 if there is none */
};

enum js_wait {
    JS_NOT_WAITING,
    JS_WAITING_TO_LOCK,
    JS_WAITING_ON,
    JS_PARKED_FOR,
    JS_WAITING_FOR_CLASS, /* which another thread is initializing */
};

/* A monitor that one of a thread's frames has locked, or is about to. */
struct js_lock {
    size_t frame; /* among the thread's frames */
    enum { JS_HELD, JS_BEING_TAKEN, JS_RELEASED_TO_WAIT } state;
    const char *class_name; /* nullptr if the object is unavailable */
    uint64_t address;       /* 0 if it was never allocated */
    bool is_eliminated;
};

enum {
    /* More thread options. Where generated code returns to native code, recover all registers. */
    JS_FOR_DEBUGGER = 1 << 16,
    /* Only locks will be read from the frames, so threads with none may share equal stacks. */
    JS_NAMES_ONLY = 1 << 17,
};

struct js_stack_trace {
    const struct js_frame *machine_frames;
    size_t machine_frame_count;
    const struct jitscope_frame *frames; /* those that the options ask for */
    size_t frame_count;
    bool may_hold_monitors, depends_on_heap; /* true of any frame */
    bool is_shared;                          /* the frames are those of an earlier thread */
};

struct jitscope_thread {
    int tid;
    int signal;       /* that it crashed with, or 0 */
    int final_signal; /* that ended the process: the JVM aborts once it has reported a fault */
    uint64_t handle;  /* the runtime's own record of it; 0 if it has none */
    uint64_t thread_pointer; /* pthread_t */
    struct js_range stack;   /* as the runtime knows it */
    unsigned options;        /* of jitscope_option */
    struct js_anchor anchor;
    /* Set if only a sample's copy of its stack may be read. Its frames then keep no registers. */
    struct js_target *sample;
    bool is_stale;            /* that copy is too old to be joined to frames in the heap */
    bool has_last_java_frame; /* the anchor is all there is to know of its Java frames */
    bool is_blocked;          /* settled, and in one of the runtime's own waits */
    bool is_in_native;
    bool may_run_java; /* false if it is known to have no frames beyond those of the anchor */

    /* Filled when the runtime identifies it. */
    bool is_identified;
    const char *name;
    bool is_name_unverified; /* read during a collection */
    const char *state;       /* RUNNABLE; nullptr if unknown */
    const char *activity;    /* in native code */
    bool is_daemon, is_virtual;
    int64_t java_id;
    uint64_t object;                       /* the java.lang.Thread */
    const struct jitscope_thread *mounted; /* the virtual thread that it carries */
    enum js_wait wait;
    uint64_t wait_object;  /* 0 if it is unreadable, or if only the frames can tell */
    uint64_t wait_monitor; /* the runtime's own record of that object's monitor, or 0 */
    const char *wait_class_name;
    uint64_t park_owner;  /* the Thread object that owns the lock it is parked for */
    uint64_t initializer; /* the handle of the thread that is initializing the class it awaits */
    int64_t owner_id;     /* by which a monitor names it, where that is not by its handle */

    /* Filled by the walk. */
    bool is_walked;
    bool has_moved; /* since then, out of a system call that it was left in */
    struct js_stack_trace walked;
    const char *problem;

    /* Filled by js_find_locks(). */
    bool has_locks;
    const struct js_lock *locks; /* innermost first */
    size_t lock_count;

    /* Filled by js_find_holders(): those that it waits for. Only a read lock has several. */
    struct jitscope_thread *const *holders;
    size_t holder_count;
    bool is_queued; /* behind that thread, which does not hold the lock yet */
};

void js_frame_keep_registers(struct js_frame *frame, const struct js_registers *registers,
                             struct js_arena *arena);
/* Updates the register that was saved at ADDRESS, if any, after a write there. */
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
