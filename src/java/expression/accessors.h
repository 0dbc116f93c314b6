/* The JDK's methods that only read, and what each returns. doc/expressions.md lists them. */
#pragma once

#include "java/expression/operand.h"

struct js_call {
    const struct js_evaluator *evaluator;
    const struct js_expression *node;
    const char *name;
    struct js_operand receiver, arguments[2];
    size_t count;
};

struct js_accessor {
    const char *owner; /* the class or interface that declares it */
    const char *name;
    size_t count; /* of parameters */
    struct js_operand (*work_out)(const struct js_call *call, const struct js_object *receiver);
    const char *callee; /* a method that the JDK's code calls, so an override of it counts too */
};

/* Returns the accessor that CALL names, if CLASS inherits it. CLASS may still override it. */
const struct js_accessor *js_find_accessor(const struct js_call *call,
                                           const struct js_class *class);

/* Returns the java.lang.Class object of CLASS. */
struct js_operand js_mirror_operand(const struct js_evaluator *evaluator,
                                    const struct js_class *class);
