/* The model of generated code that every runtime decodes to: code, sites, scopes and variables. */
#pragma once

#include "jitscope.h"
#include "model/class.h"
#include "model/method.h"
#include "target/target.h"

constexpr char JS_CALL_STUBS[] = "call stubs";
/* In profiles, this follows the name of an inlined method that may not have been running. */
constexpr char JS_GUESS_MARK[] = " [guess]";

struct js_code {
    uint64_t start, end;
    enum jitscope_frame_kind kind;   /* of this code's frames */
    const char *name;                /* of the stub, or the method's full name */
    const char *installed_name;      /* the name that a JVMCI compiler gave it, or nullptr */
    const char *compiler;            /* "c1", "graal" and so on; nullptr if no compiler made it */
    const struct js_method *method;  /* of compiled code */
    uint64_t stubs_start, stubs_end; /* the call stubs, which run on behalf of callees */
    int id;                          /* tells apart code that used the same address */
    bool is_osr;
    bool is_not_entrant; /* not entrant: no new call enters this code */
    bool is_in_file;     /* read from a library's file, not from a process */

    /* The rule that finds the caller of a frame that is at a call. */
    enum { JS_NO_RULE, JS_FIXED_FRAME, JS_INTERPRETER_FRAME, JS_SAVING_FRAME } frame_rule;
    /*
     * In a JS_SAVING_FRAME the frame pointer points at the return address. For each register, this
     * gives the offset from there of the caller's value, or 0 if the register was not saved.
     */
    const int32_t *saved_offsets;
    int64_t frame_size; /* in bytes; not positive if the size varies */
};

enum js_location_kind {
    JS_NOWHERE,     /* unavailable, for REASON */
    JS_CONSTANT,    /* BITS; a reference is a full address */
    JS_IN_REGISTER, /* in REG, shifted right by OFFSET bytes */
    JS_IN_MEMORY,   /* at REG + OFFSET */
    JS_ELIMINATED,  /* OBJECT, which was scalar replaced */
    JS_MERGED,      /* one of the options of MERGE */
};

enum js_encoding {
    JS_PLAIN,
    JS_FIELD_REFERENCE, /* encoded like a reference in the heap, so perhaps compressed */
    JS_FLOAT_IN_DOUBLE,
    JS_LOW_HALF, /* the low 32 bits of a long whose high half is 0 */
};

struct js_location {
    enum js_location_kind kind;
    enum js_encoding encoding;
    int reg;
    /* The variable is dead, so a zero here may be a deoptimization's filler. */
    bool distrust_zero;
    /*
     * The constant is a value that was read from one frame in this epoch. If it is a reference, it
     * needs no forwarding.
     */
    bool is_copy;
    union {
        const char *reason;
        uint64_t bits;
        int64_t offset;
        const struct js_eliminated *object;
        const struct js_merge *merge;
    };
};

/*
 * An object that escape analysis eliminated. Each field or element has a location, which may refer
 * back to the object.
 */
struct js_eliminated {
    const struct js_class *class;
    struct js_location *members; /* in the order of the class's fields */
    size_t count;
};

/*
 * A value that is one of several objects. The int at SELECTOR says which: -1 for OPTIONS[0], 0 for
 * OPTIONS[1] and so on.
 */
struct js_merge {
    struct js_location selector;
    struct js_location *options;
    size_t count;
};

struct js_variable {
    const char *name, *descriptor;
    const char *type; /* java.lang.String */
    unsigned slot;
    bool is_argument;
    struct js_location location;
};

struct js_monitor {
    struct js_location owner;
    bool is_eliminated;
    struct js_location lock; /* the lock record in the frame: HotSpot's BasicLock */
};

/* A local slot or a word of the operand stack. A long or double is in the second of its two. */
struct js_slot {
    struct js_location location;
    enum { JS_UNTYPED, JS_32_BITS, JS_64_BITS, JS_REFERENCE_SLOT } shape;
};

/* One Java frame at a site. */
struct js_scope {
    struct jitscope_position position;
    const struct js_method *method;
    bool is_locking; /* the frame is acquiring the last of its monitors */

    /* js_code_ops.describe fills in the rest. */
    const struct js_variable *variables;
    size_t variable_count;
    const struct js_monitor *monitors; /* outermost first; compiled code only */
    size_t monitor_count;
    /* The method's local slots, and then the operands from the bottom; compiled code only. */
    const struct js_slot *slots;
    size_t operand_count;
};

/* A site holds the Java frames that one pc, or in the interpreter one bytecode, stands for. */
struct js_site {
    struct js_scope *scopes; /* innermost first */
    size_t scope_count;
    const char *no_variables; /* why the runtime cannot describe the site, or nullptr */
    bool may_hold_monitors;   /* the scopes list the monitors, unless NO_VARIABLES is set */
    size_t locking_scope;     /* the scope that unlisted monitors are attributed to */
};

static inline struct js_location js_nowhere(const char *reason)
{
    return (struct js_location){.kind = JS_NOWHERE, .reason = reason};
}

static inline const struct js_location *js_scope_operand(const struct js_scope *scope, size_t index)
{
    return &scope->slots[scope->method->max_locals + index].location;
}

/* Returns a location that always gives VALUE. */
struct js_location js_copy_of(struct jitscope_value value);

/* Sets SCOPE's method and position. BCI is -1 if there is none. */
void js_scope_init(struct js_scope *scope, const struct js_method *method, int bci);

/* Returns "[rsp+16]", "rbp, compressed", "constant 0x5" and so on, for the caller to free. */
char *js_location_text(const struct js_arch *arch, const struct js_location *location);

/* Returns "stack", "constant", a register's name and so on, or nullptr for JS_NOWHERE. */
const char *js_location_name(const struct js_arch *arch, const struct js_location *location);
