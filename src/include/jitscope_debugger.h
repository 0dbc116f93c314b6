/*
 * What the GDB plugin needs of the library. This header is not installed, so it may change freely.
 * Its conventions are those of jitscope.h.
 */
#pragma once

#include <jitscope.h>

#pragma GCC visibility push(default)

/* Symbol files for the code on the stacks, and unwinding through it */

typedef struct jitscope_debugger jitscope_debugger;

/*
 * Symbol files go in DIRECTORY, which should be private. VM may have only one debugger, and must
 * outlive it.
 */
jitscope_debugger *jitscope_debugger_create(jitscope_vm *vm, const char *directory);
/* Deletes the symbol files. */
void jitscope_debugger_destroy(jitscope_debugger *debugger);

/*
 * Writes symbols for what is new on any stack. The debugger must unload the files in STALE, then
 * load those in FRESH. Both lists end in NULL and last until the next update. FOCUS is the tid of
 * the thread that stopped.
 */
jitscope_error *jitscope_debugger_update(jitscope_debugger *debugger, int focus,
                                         const char *const **stale, const char *const **fresh);

/* Whether PC is in generated code, or is the address of a shadow frame. */
bool jitscope_debugger_claims(const jitscope_debugger *debugger, uint64_t pc);

/*
 * The result of unwinding one frame, from which the plugin makes a gdb.UnwindInfo.
 *
 * Where a pc does not tell which Java code a frame runs, as in the interpreter, that raw frame is
 * followed by a shadow: the same frame again, with a made-up pc that has the right symbols.
 */
struct jitscope_unwind_info {
    uint64_t frame_base, code_start; /* together they identify the frame while it lives */
    bool has_shadow;                 /* CALLER is this frame's shadow */
    bool is_entry;                   /* the stub by which native code calls Java */
    bool is_approximate;             /* as in jitscope_position */
    bool has_variables;
    const char *problem; /* why the walk ends here; CALLER is then empty */
    struct jitscope_registers caller;
};

/*
 * Unwinds one frame whose pc jitscope_debugger_claims(). If no walk has met the frame, the error is
 * JITSCOPE_ERROR_NOT_FOUND: call jitscope_debugger_walk(), and then this function again.
 */
jitscope_error *jitscope_debugger_unwind(jitscope_debugger *debugger, uint64_t pc, uint64_t sp,
                                         struct jitscope_unwind_info *info);

/*
 * Walks thread TID from a frame that the debugger found by itself, and that has REGISTERS.
 * INNERMOST says that the thread stopped in that frame.
 */
jitscope_error *jitscope_debugger_walk(jitscope_debugger *debugger, int tid,
                                       const struct jitscope_registers *registers, bool innermost);

/*
 * Unwinds a native frame by the tables in the target's memory, for a debugger that lacks the
 * frame's file. Returns false if the pc is in no program or library, or is a signal trampoline.
 */
bool jitscope_debugger_unwind_native(jitscope_debugger *debugger,
                                     const struct jitscope_registers *registers, bool innermost,
                                     struct jitscope_unwind_info *info);

/*
 * Finds a Java frame in the machine frame that jitscope_debugger_unwind() met at PC and SP. INLINED
 * is the number of inlined frames to skip, from the innermost.
 */
jitscope_error *jitscope_debugger_frame(jitscope_debugger *debugger, uint64_t pc, uint64_t sp,
                                        size_t inlined, const jitscope_frame **frame);

/*
 * Reads a variable whose type in the debugger is `dead TYPE`. Its three words there are PC, SP and
 * INDEX.
 */
jitscope_error *jitscope_debugger_dead_variable(jitscope_debugger *debugger, uint64_t pc,
                                                uint64_t sp, size_t index,
                                                struct jitscope_variable *variable);
/* The user has changed memory or a register, so dead variables can no longer be recovered. */
void jitscope_debugger_note_assignment(jitscope_debugger *debugger);

/* The forms that a reference can have in the debugger, by our symbol files or by JNI. */
enum jitscope_pointer {
    JITSCOPE_POINTER_ADDRESS,
    JITSCOPE_POINTER_COMPRESSED,
    JITSCOPE_POINTER_ELEMENTS, /* to the first element of an array */
    JITSCOPE_POINTER_JNI,
};

/* Returns the object that BITS refers to. ELEMENT_SIZE is for JITSCOPE_POINTER_ELEMENTS. */
struct jitscope_value jitscope_debugger_object(jitscope_debugger *debugger,
                                               enum jitscope_pointer kind, uint64_t bits,
                                               size_t element_size);

/*
 * Returns "int", "object" and so on. A file of functions defines `union jitscope_types`, whose
 * member of that name has the type for a primitive or a JITSCOPE_REFERENCE.
 */
const char *jitscope_debugger_kind_name(enum jitscope_value_kind kind);

/* Whether a write at ADDRESS changes a reference in the heap, or might. */
bool jitscope_debugger_is_reference(jitscope_debugger *debugger, uint64_t address);

struct jitscope_heap {
    uint64_t start, end;      /* as reserved; both 0 if it is not one range */
    uint64_t collecting_flag; /* a byte that is set while a collection stops the world, or 0 */
    bool is_moving;           /* objects may be moving now, with no new write to that byte */
};

struct jitscope_heap jitscope_debugger_heap(jitscope_debugger *debugger);

/* Gets the INDEXth address range that is reserved for generated code, or returns false. */
bool jitscope_debugger_code_range(const jitscope_debugger *debugger, size_t index, uint64_t *start,
                                  uint64_t *end);

/*
 * Java breakpoints. They outlive a JVM, and decide where the debugger sets hardware breakpoints.
 * The VM of any DEBUGGER that is passed here must be paused.
 */

typedef struct jitscope_breakpoints jitscope_breakpoints;

/* The processor has four debug registers, and GDB's `finish` and `nexti` need one. */
enum { JITSCOPE_HARDWARE_BREAKPOINTS = 3 };

jitscope_breakpoints *jitscope_breakpoints_create(void);
void jitscope_breakpoints_destroy(jitscope_breakpoints *breakpoints);

/* SPEC is shop.Cart.total or Cart.java:41. With no DEBUGGER yet, the breakpoint is pending. */
jitscope_error *jitscope_breakpoints_add(jitscope_breakpoints *breakpoints,
                                         jitscope_debugger *debugger, const char *spec,
                                         int *number);
/* Deletes none if one of NUMBERS is unknown, and all if COUNT is 0. */
jitscope_error *jitscope_breakpoints_delete(jitscope_breakpoints *breakpoints, const int *numbers,
                                            size_t count);
size_t jitscope_breakpoints_count(const jitscope_breakpoints *breakpoints);

/*
 * Returns the names, ending in NULL, of functions that a VM calls with new code as the first
 * argument. The debugger sets a breakpoint in the first one that it can find, and passes that
 * argument to jitscope_breakpoints_follow().
 */
const char *const *jitscope_new_code_functions(bool is_hotspot);
jitscope_error *jitscope_breakpoints_follow(jitscope_breakpoints *breakpoints,
                                            jitscope_debugger *debugger, uint64_t code);
/* Makes every breakpoint pending again, once the JVM has exited. */
void jitscope_breakpoints_drop_code(jitscope_breakpoints *breakpoints);

/* Where the hardware breakpoints must be now. */
struct jitscope_breakpoint_plan {
    uint64_t pcs[JITSCOPE_HARDWARE_BREAKPOINTS];
    size_t count;
    bool lacks_registers; /* some locations got no debug register */
};

struct jitscope_breakpoint_plan jitscope_breakpoints_plan(const jitscope_breakpoints *breakpoints);

/*
 * Returns a printable line for each breakpoint that a stop at PC hits, for the caller to free().
 * The text is empty if the code at PC has been replaced.
 */
char *jitscope_breakpoints_hit(const jitscope_breakpoints *breakpoints, jitscope_debugger *debugger,
                               uint64_t pc);
/* Lists the locations of breakpoint NUMBER, or with 0 of all. The caller must free() the text. */
char *jitscope_breakpoints_describe(const jitscope_breakpoints *breakpoints, int number);

#pragma GCC visibility pop
