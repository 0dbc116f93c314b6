/*
 * libjitscope reads a JVM from outside: a live process, a core file, or memory that the caller
 * supplies.
 *
 * Errors.    A function that can fail returns a jitscope_error, which the caller frees, or NULL.
 *            It writes its results, the last parameters, only on success.
 * Lifetimes. Threads, frames, variables and the strings in them belong to the jitscope_vm and last
 *            until the next jitscope_pause() or jitscope_close(). A `char **` result is the
 *            caller's to free().
 * Text.      Names and strings are UTF-8, except that NUL and unpaired surrogates keep Java's
 *            modified UTF-8 form. They come from the target: escape them before display.
 * Threads.   There is no global state. Use one jitscope_vm from one thread at a time.
 */
#ifndef JITSCOPE_H
#define JITSCOPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

const char *jitscope_version(void);

/* Returns TEXT with its control characters escaped. The caller must free() the result. */
char *jitscope_printable(const char *text);

/* Errors */

typedef struct jitscope_error jitscope_error;

enum jitscope_error_code {
    JITSCOPE_ERROR_NOT_FOUND = 1, /* no such process, file, thread or code */
    JITSCOPE_ERROR_PERMISSION,
    JITSCOPE_ERROR_NOT_A_CORE,
    JITSCOPE_ERROR_NOT_A_JVM,
    JITSCOPE_ERROR_NOT_READY,   /* the JVM is still starting: try again */
    JITSCOPE_ERROR_UNSUPPORTED, /* the JVM lacks something that this request needs */
    JITSCOPE_ERROR_UNREADABLE,  /* memory or registers are absent from the target */
    JITSCOPE_ERROR_CORRUPT,     /* the target's data is damaged, or in the middle of a change */
    JITSCOPE_ERROR_SYSTEM,
    JITSCOPE_ERROR_USAGE,
    JITSCOPE_ERROR_INVALID_SLOT,  /* a method has no local of that number */
    JITSCOPE_ERROR_TYPE_MISMATCH, /* a local holds a value of another type */
};

enum jitscope_error_code jitscope_error_code(const jitscope_error *error);
/* Returns one printable line that names the cause and, where there is one, the remedy. */
const char *jitscope_error_message(const jitscope_error *error);
void jitscope_error_free(jitscope_error *error);

/* Registers */

#define JITSCOPE_MAX_REGISTERS 128

typedef struct jitscope_vm jitscope_vm;

/* Returns GDB's name for register NUMBER of VM's CPU, or NULL past the last register. */
const char *jitscope_vm_register_name(const jitscope_vm *vm, unsigned number);
/* Whether NUMBER is a vector register. Only the low 64 bits of such a register are ever passed. */
bool jitscope_vm_register_is_vector(const jitscope_vm *vm, unsigned number);
/* Returns the register that holds the first argument in a call to native code. */
unsigned jitscope_vm_argument_register(const jitscope_vm *vm);

/* The same three functions for the CPU of this machine. */
const char *jitscope_register_name(unsigned number);
bool jitscope_register_is_vector(unsigned number);
unsigned jitscope_argument_register(void);

/* These two numbers are the same on every CPU. */
unsigned jitscope_pc_register(void);
unsigned jitscope_sp_register(void);

struct jitscope_registers {
    bool known[JITSCOPE_MAX_REGISTERS];
    uint64_t value[JITSCOPE_MAX_REGISTERS];
};

/* Opening a JVM */

/* Opening does not stop the process. */
jitscope_error *jitscope_open_process(int pid, jitscope_vm **vm);

/* SYSROOT, which may be NULL, is put in front of each path that the core records. */
jitscope_error *jitscope_open_core(const char *path, const char *sysroot, jitscope_vm **vm);

/*
 * Opens a library that jaotc compiled, with no process. VM has code, at its addresses in the file,
 * and no threads. Fails with JITSCOPE_ERROR_NOT_A_CORE if PATH is not a shared library at all.
 */
jitscope_error *jitscope_open_library(const char *path, jitscope_vm **vm);

/* Gives the path, under SYSROOT, of the program that dumped a core. It need not be a JVM. */
jitscope_error *jitscope_core_program(const char *path, const char *sysroot, char **program);

struct jitscope_mapping {
    uint64_t start, end, file_offset;
    const char *path;
};

/*
 * A target that the caller reads for the library, and keeps from running meanwhile. Each callback
 * returns false if it cannot answer.
 */
struct jitscope_callbacks {
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    bool (*registers)(void *context, int tid, struct jitscope_registers *registers);
    /*
     * The arrays that these two give need to last only until the next callback. MAPPINGS may give
     * just the program's first mapping, and the library then finds the rest in the dynamic loader's
     * list.
     */
    bool (*threads)(void *context, const int **tids, size_t *count);
    bool (*mappings)(void *context, const struct jitscope_mapping **mappings, size_t *count);
};

jitscope_error *jitscope_open_callbacks(const struct jitscope_callbacks *callbacks, void *context,
                                        jitscope_vm **vm);

/*
 * Declares that the callbacks read process PID of this machine. Stacks, other data and HotSpot's
 * generated code are then read straight from that process, which is much quicker. Returns false if
 * VM was not opened with callbacks.
 */
bool jitscope_read_ahead_from(jitscope_vm *vm, int pid);

/* Resumes the process if it is paused. VM may be NULL. */
void jitscope_close(jitscope_vm *vm);

/*
 * Stops the threads of a process and, for every kind of target, frees all the threads, frames and
 * names decoded so far. Call it before reading threads, values or code, and again whenever the
 * target may have changed.
 *
 * It waits up to five seconds for a garbage collection to end. It does not stop a thread whose
 * system call a stop would disturb. If such a thread wakes after it was walked, reading its
 * variables fails. Until the process is resumed, SIGTSTP, SIGTTIN and SIGTTOU are blocked in the
 * calling thread.
 */
jitscope_error *jitscope_pause(jitscope_vm *vm);

/*
 * Lets each thread of a paused process that is between safepoints run to its next one, where its
 * top frame has variables. That takes at most about 100 ms. Call it right after jitscope_pause():
 * like that function, it frees the threads and frames. It does nothing to other kinds of target.
 */
jitscope_error *jitscope_run_to_safepoints(jitscope_vm *vm);

/* Lets a process run on. Stacks already walked stay usable; values can no longer be read. */
void jitscope_resume(jitscope_vm *vm);

/*
 * Returns the next printable warning about the target, such as a missing file, or NULL if there is
 * none. Each warning is returned once.
 */
const char *jitscope_next_warning(jitscope_vm *vm);

/* Whether the core is truncated, or a list of threads or code had to leave some out. */
bool jitscope_is_partial(const jitscope_vm *vm);

/* Whether the process has exited. True for any other kind of target. */
bool jitscope_has_ended(jitscope_vm *vm);

/* Threads and stacks */

typedef struct jitscope_thread jitscope_thread;
typedef struct jitscope_frame jitscope_frame;

enum jitscope_option {
    JITSCOPE_NATIVE = 1 << 0,  /* native and stub frames, and threads that are not Java's */
    JITSCOPE_VIRTUAL = 1 << 1, /* unmounted virtual threads */
    JITSCOPE_LOCALS = 1 << 2,  /* jitscope_report_stacks() only: variables */
    JITSCOPE_JSON = 1 << 3,    /* reports only: JSON instead of text */
};

/* Lists the threads. OPTIONS is a set of jitscope_option. A thread that crashed comes first. */
jitscope_error *jitscope_threads(jitscope_vm *vm, unsigned options,
                                 jitscope_thread *const **threads, size_t *count);

/* Returns the kernel's thread id, or 0 for a thread that is starting, or virtual and unmounted. */
int jitscope_thread_id(const jitscope_thread *thread);
/* Returns NULL if the thread has no name yet, or if the name cannot be read. */
const char *jitscope_thread_name(const jitscope_thread *thread);
/* Returns the state as java.lang.Thread.State spells it, or NULL if it is unknown. */
const char *jitscope_thread_state(const jitscope_thread *thread);

/*
 * Walks THREAD's stack with the options that were passed to jitscope_threads(), and returns its
 * number of frames. A walk that fails keeps the frames found so far: see jitscope_thread_problem().
 */
size_t jitscope_thread_walk(jitscope_vm *vm, jitscope_thread *thread);
/* Frame 0 is the innermost. Returns NULL past the last frame. */
const jitscope_frame *jitscope_thread_frame(const jitscope_thread *thread, size_t index);
/* Returns the reason why frames are missing from the walk, or NULL if it is complete. */
const char *jitscope_thread_problem(const jitscope_thread *thread);

enum jitscope_frame_kind {
    JITSCOPE_FRAME_COMPILED,
    JITSCOPE_FRAME_INTERPRETED,
    JITSCOPE_FRAME_STUB,
    JITSCOPE_FRAME_NATIVE,
};

/* A position in Java code. */
struct jitscope_position {
    const char *class_name; /* shop.Cart */
    const char *method;     /* total */
    const char *descriptor; /* (I)J */
    const char *file;       /* Cart.java, or NULL */
    int bci;                /* -1 if unknown, as in a native method */
    int line;               /* 0 if unknown */
    bool inlined;           /* into the next position */
    bool approximate; /* the pc is between safepoints, so this is the nearest one's position */
    bool guest;       /* a function of a Truffle language: its class is "guest" */
    bool guess;       /* approximate, and this inlined method may not be running at all */
};

enum jitscope_frame_kind jitscope_frame_kind(const jitscope_frame *frame);
uint64_t jitscope_frame_pc(const jitscope_frame *frame);
/* Returns NULL for stub and native frames. */
const struct jitscope_position *jitscope_frame_position(const jitscope_frame *frame);
/* Returns the name of the frame's method, stub or native function, or NULL if it is unknown. */
const char *jitscope_frame_symbol(jitscope_vm *vm, const jitscope_frame *frame);

/* Values */

typedef struct jitscope_eliminated jitscope_eliminated;

/* The comment on each kind names the member of jitscope_value.as that it uses. */
enum jitscope_value_kind {
    JITSCOPE_UNAVAILABLE, /* reason */
    JITSCOPE_BOOLEAN,     /* integer, as are the next five */
    JITSCOPE_BYTE,
    JITSCOPE_CHAR,
    JITSCOPE_SHORT,
    JITSCOPE_INT,
    JITSCOPE_LONG,
    JITSCOPE_FLOAT, /* real, as is the next */
    JITSCOPE_DOUBLE,
    JITSCOPE_REFERENCE,  /* address: where the object is now, or 0 for null */
    JITSCOPE_ELIMINATED, /* eliminated: an object that the compiler never allocated */
};

struct jitscope_value {
    enum jitscope_value_kind kind;
    union {
        const char *reason;
        int64_t integer;
        double real;
        uint64_t address;
        const jitscope_eliminated *eliminated;
    } as;
};

/* A local variable, a field, or an array element (which has no name). */
struct jitscope_variable {
    const char *name;
    const char *type; /* as Java writes it: int, java.lang.String[] */
    bool is_argument;
    bool is_recovered; /* the JVM dropped the variable, and VALUE was proved equal to it */
    struct jitscope_value value;
};

/* Gives FRAME's arguments and locals. Fails, with the reason, if none are described at its pc. */
jitscope_error *jitscope_frame_variables(jitscope_vm *vm, const jitscope_frame *frame,
                                         const struct jitscope_variable **variables, size_t *count);

/* Gives the runtime class of OBJECT, and its number of fields or elements. */
jitscope_error *jitscope_object_inspect(jitscope_vm *vm, const struct jitscope_value *object,
                                        const char **class_name, size_t *count);
jitscope_error *jitscope_object_member(jitscope_vm *vm, const struct jitscope_value *object,
                                       size_t index, struct jitscope_variable *member);

/* Gives the whole text of a java.lang.String. */
jitscope_error *jitscope_object_string(jitscope_vm *vm, const struct jitscope_value *object,
                                       char **text);

/*
 * Returns VALUE as printable text, which the caller must free(). Objects are expanded DEPTH levels
 * deep, and at most ELEMENTS elements or characters of each array or string are shown.
 */
char *jitscope_value_text(jitscope_vm *vm, const struct jitscope_value *value, unsigned depth,
                          size_t elements);

/* Fails if EXPRESSION is not well formed. The message points at the place. */
jitscope_error *jitscope_check_expression(const char *expression);

/*
 * Evaluates a Java expression by reading memory: it runs no code in the JVM. FRAME may be NULL if
 * each name in the expression starts with a class's full name.
 */
jitscope_error *jitscope_evaluate(jitscope_vm *vm, const jitscope_frame *frame,
                                  const char *expression, struct jitscope_value *value);

/*
 * These two change a primitive in a paused process. VALUE must be of the same kind as that
 * primitive. They refuse a reference, which would need the collector's barriers, and a value that
 * has no storage of its own. Compiled code may hold other copies of a value, which do not change.
 */
jitscope_error *jitscope_frame_assign(jitscope_vm *vm, const jitscope_frame *frame,
                                      const char *name, const struct jitscope_value *value);
jitscope_error *jitscope_object_assign(jitscope_vm *vm, const struct jitscope_value *object,
                                       size_t index, const struct jitscope_value *value);

/* Code */

/* Gives the positions, innermost first, of the compiled code at PC. */
jitscope_error *jitscope_positions_at(jitscope_vm *vm, uint64_t pc,
                                      const struct jitscope_position **positions, size_t *count);

/*
 * Gives the safepoints and return addresses in compiled code, inlined copies included, that belong
 * to METHOD (shop.Cart.total) and have this BCI and LINE. Pass -1 for either to match any value.
 */
jitscope_error *jitscope_addresses_of(jitscope_vm *vm, const char *method, int bci, int line,
                                      const uint64_t **pcs, size_t *count);

enum jitscope_note_kind {
    JITSCOPE_NOTE_FACT, /* KEY: VALUE, about the code as a whole */
    JITSCOPE_NOTE_ENTRY,
    JITSCOPE_NOTE_SITE,
    JITSCOPE_NOTE_OOP_MAP,
    JITSCOPE_NOTE_HANDLER,
    JITSCOPE_NOTE_NULL_CHECK,
    JITSCOPE_NOTE_CALL,
    JITSCOPE_NOTE_EMBEDDED,
    JITSCOPE_NOTE_ASSUMPTION,
    JITSCOPE_NOTE_SLOT,
    JITSCOPE_NOTE_MARK, /* a poll, a barrier, or a load from a GOT slot */
};

/* A printable line about the code at ADDRESS. ADDRESS is 0 if the note is about no address. */
struct jitscope_note {
    enum jitscope_note_kind kind;
    uint64_t address;
    const char *text;
};

/*
 * Gives the start of each piece of code that matches QUERY. QUERY is an address (0x...), a full
 * name (shop.Cart.total), or the end of a name after a dot (Cart.total).
 */
jitscope_error *jitscope_find_code(jitscope_vm *vm, const char *query, const uint64_t **starts,
                                   size_t *count);
/* Gives all that the VM knows of the code at PC, in address order. END is where that code ends. */
jitscope_error *jitscope_code_notes(jitscope_vm *vm, uint64_t pc, uint64_t *end,
                                    const struct jitscope_note **notes, size_t *count);

/* Gives printable text: what each slot of FRAME holds, and where an exception there would go. */
jitscope_error *jitscope_explain_frame(jitscope_vm *vm, const jitscope_frame *frame, char **text);
/* Gives printable text that says what is at ADDRESS. */
jitscope_error *jitscope_explain_address(jitscope_vm *vm, uint64_t address, char **text);

/* Reports. If the JVM is not paused, these pause it for as long as they need. */

/*
 * Gives the output of `jitscope code`: the info block of each piece of code that matches QUERY, as
 * in jitscope_find_code(), or a list of all code if QUERY is NULL.
 */
jitscope_error *jitscope_report_code(jitscope_vm *vm, unsigned options, const char *query,
                                     char **report);

/*
 * Replaces PATH with a symbol file for the code cache, for a debugger that has no plugin. SKIPPED
 * counts the pieces of code that could not be read.
 */
jitscope_error *jitscope_write_symbols(jitscope_vm *vm, const char *path, size_t *skipped);

/*
 * Gives the output of `jitscope stack`. THREAD is a name or a decimal thread id, or NULL for all
 * threads. INCOMPLETE counts the threads that have a jitscope_thread_problem().
 */
jitscope_error *jitscope_report_stacks(jitscope_vm *vm, unsigned options, const char *thread,
                                       char **text, size_t *incomplete);
/* Writes the same output to FILE as it is made. A FILE that blocks never keeps the JVM paused. */
jitscope_error *jitscope_print_stacks(jitscope_vm *vm, unsigned options, const char *thread,
                                      FILE *file, size_t *incomplete);

/* Each list ends in NULL, and may itself be NULL. */
struct jitscope_stack_query {
    unsigned options;
    const char *const *threads;     /* names or thread ids; none selects all threads */
    const char *const *expressions; /* evaluated in each frame that has their names */
};

/* Like jitscope_print_stacks(), with all the options of `jitscope stack`. */
jitscope_error *jitscope_query_stacks(jitscope_vm *vm, const struct jitscope_stack_query *query,
                                      FILE *file, size_t *incomplete);

/* Gives the output of `jitscope print`. Objects are expanded DEPTH levels deep. */
jitscope_error *jitscope_report_value(jitscope_vm *vm, unsigned options, const char *expression,
                                      unsigned depth, char **report);

/*
 * Gives the text of a perf map. This function and the next never pause the JVM, and a later call
 * decodes only new code. SKIPPED counts the pieces of code that could not be read.
 */
jitscope_error *jitscope_report_perf_map(jitscope_vm *vm, char **map, size_t *skipped);
/* The same, with a row for each chain of inlined methods. */
jitscope_error *jitscope_report_inlined_perf_map(jitscope_vm *vm, char **map, size_t *skipped);

/* Gives the path at which perf looks for this JVM's map. */
jitscope_error *jitscope_perf_map_path(jitscope_vm *vm, char **path);

/*
 * Replaces PATH by REPORT, atomically. A failure leaves the old file intact, and a symbolic link at
 * PATH is never followed.
 */
jitscope_error *jitscope_save_report(const char *path, const char *report);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
