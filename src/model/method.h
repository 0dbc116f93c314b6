/* A Java method, as its class file describes it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { JS_ACCESS_STATIC = 0x8, JS_ACCESS_SYNCHRONIZED = 0x20, JS_ACCESS_NATIVE = 0x100 };

struct js_line {
    int bci, line;
};

struct js_declared_local {
    unsigned start_bci, length, slot;
    const char *name, *descriptor;
};

struct js_handler {
    uint16_t start_bci, end_bci, handler_bci, catch_type;
};

/* The bytecode and tables of a method, which are read only when its variables are needed. */
struct js_method_body {
    const uint8_t *bytecode;        /* may hold the runtime's private opcodes */
    const uint8_t *standard_opcode; /* maps each of the 256 opcodes to a standard one */
    const struct js_declared_local *locals;
    size_t local_count;
    const struct js_handler *handlers;
    size_t handler_count;
};

/* The constant pool entry that an instruction refers to. */
struct js_pool_entry {
    const char *name;       /* of a field or method */
    const char *descriptor; /* of that field or method, or of a primitive constant; else nullptr */
    uint64_t bits;          /* of a primitive constant */
};

struct js_method {
    const char *class_name;  /* shop.Cart */
    const char *name;        /* total */
    const char *full_name;   /* shop.Cart.total */
    const char *descriptor;  /* (I)J */
    const char *source_file; /* Cart.java, or nullptr */
    uint64_t holder;         /* the runtime's own record of the class */
    unsigned access, max_locals, code_size;
    const struct js_line *lines;
    size_t line_count;
    const struct js_method_body *body; /* nullptr until a site in the method is described */
};

/* Returns the source line of BCI, or 0 if it is unknown. */
int js_method_line(const struct js_method *method, int bci);
