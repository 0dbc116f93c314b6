/* What every runtime decodes its generated code to. */
#pragma once

#include "jitscope.h"
#include "model/class.h"
#include "model/method.h"
#include "target/target.h"

constexpr char JS_CALL_STUBS[] = "call stubs";

struct js_code {
    uint64_t start, end;
    enum jitscope_frame_kind kind;   /* of the frames that it runs */
    const char *name;                /* of the stub, or the method's full name */
    const char *installed_name;      /* that its compiler gave it, or nullptr */
    const char *compiler;            /* "c1", "graal" and so on; nullptr if no compiler made it */
    const struct js_method *method;  /* of compiled code */
    uint64_t stubs_start, stubs_end; /* a part of it that runs on behalf of its callees */
    int id;                          /* tells apart code that used the same address */
    bool is_osr;
    bool is_retired; /* no new call enters it */
    bool is_in_file; /* no process has loaded it */

    /* How a frame that has called something leads to its caller. */
    enum { JS_NO_RULE, JS_FIXED_FRAME, JS_INTERPRETER_FRAME, JS_SAVING_FRAME } frame_rule;
    /*
     * In a JS_SAVING_FRAME the frame pointer points at the return address. By register, this is the
     * offset from there of the caller's value, or 0 if a callee-saved one is still in place.
     */
    const int32_t *saved_offsets;
    int64_t frame_size; /* in bytes; not positive if it is not fixed */
};

enum js_location_kind {
    JS_NOWHERE,     /* reason */
    JS_CONSTANT,    /* bits; a reference is a whole address */
    JS_IN_REGISTER, /* REG, without its OFFSET low bytes */
    JS_IN_MEMORY,   /* REG + offset */
    JS_ELIMINATED,  /* object */
    JS_MERGED,      /* choice */
};

enum js_encoding {
    JS_PLAIN,
    JS_FIELD_REFERENCE, /* encoded as in the heap: compressed, for one */
    JS_FLOAT_IN_DOUBLE,
    JS_LOW_HALF, /* of a long whose other half is 0 */
};

struct js_location {
    enum js_location_kind kind;
    enum js_encoding encoding;
    int reg;
    /* The variable is dead, so a zero here may be a deoptimization's filler. */
    bool distrust_zero;
    /* A constant that was read from one frame in this look. A reference is up to date. */
    bool is_copy;
    union {
        const char *reason;
        uint64_t bits;
        int64_t offset;
        const struct js_eliminated *object;
        const struct js_merge *merge;
    };
};

/* An object that was never allocated: each field or element has a location. Cycles are possible. */
struct js_eliminated {
    const struct js_class *class;
    struct js_location *members; /* in the order of the class's fields */
    size_t count;
};

/* One of several objects. The int at SELECTOR is -1 for OPTIONS[0], 0 for OPTIONS[1] and so on. */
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
    struct js_location lock; /* the word that the runtime keeps with it */
};

/* One Java frame at a site. */
struct js_scope {
    struct jitscope_position position;
    const struct js_method *method;
    bool is_locking; /* at the point where it takes the last of its monitors */

    /* Filled when the runtime describes the site. */
    const struct js_variable *variables;
    size_t variable_count;
    const struct js_monitor *monitors; /* outermost first; compiled code only */
    size_t monitor_count;
    const struct js_location *operands; /* bottom first; compiled code only */
    size_t operand_count;
};

/* What a pc, or in the interpreter a bytecode, stands for. */
struct js_site {
    struct js_scope *scopes; /* innermost first */
    size_t scope_count;
    const char *no_variables; /* the reason, if the runtime cannot describe it */
    bool may_hold_monitors;   /* its scopes list them, unless it has NO_VARIABLES */
    size_t locking_scope;     /* to which those that are not listed belong */
};

static inline struct js_location js_nowhere(const char *reason)
{
    return (struct js_location){.kind = JS_NOWHERE, .reason = reason};
}

/* A location that always gives VALUE. */
struct js_location js_copy_of(struct jitscope_value value);

/* Sets SCOPE's method and position. BCI is -1 if there is none. */
void js_scope_init(struct js_scope *scope, const struct js_method *method, int bci);

/* "[sp+16]", "rbp, compressed", "constant 0x5" and so on. The caller frees it. */
char *js_location_text(const struct js_arch *arch, const struct js_location *location);

/* "stack", "constant", a register's name and so on; nullptr for JS_NOWHERE. */
const char *js_location_name(const struct js_arch *arch, const struct js_location *location);
