/*
 * The state of one evaluation, and the values that pass between its steps.
 *
 * An evaluation goes on after a failure, but reads no more objects. It still looks up each name,
 * so that whether a frame has the names does not depend on any value. It also still gives each
 * operand a type where it can, which `?:` needs of the branch that it does not take.
 */
#pragma once

#include "java/expression/parse.h"
#include "java/object.h"

struct js_evaluator {
    struct js_runtime *runtime;
    const struct jitscope_frame *frame; /* may be nullptr */
    js_error **error;
    /* The first name that is no variable, field or class. It ends the evaluation. */
    const struct js_expression *missing;
    bool is_class_missing;
    bool wants_types; /* of operands that have no value, even if that takes a search for a class */
};

struct js_operand {
    const struct js_expression *node; /* which gave it */
    struct js_lvalue place;
    const char *type; /* as declared; nullptr if unknown */
    bool is_constant; /* a constant expression, as in JLS 15.29 */
};

constexpr char JS_OBJECT_CLASS[] = "java.lang.Object";
constexpr char JS_STRING_CLASS[] = "java.lang.String";

/*
 * Names are looked up even after a failure, so each lookup has an error of its own. This moves that
 * FAILURE to *ERROR, unless that is set already.
 */
static inline void js_keep_failure(js_error **error, js_error **failure)
{
    if (!*error)
        *error = g_steal_pointer(failure);
}

/* Fails with a message that starts with NODE's text. Returns false. */
bool js_reject(const struct js_evaluator *evaluator, const struct js_expression *node,
               const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Refuses OPERAND because it is not WANTED, such as "a number". Returns false. */
bool js_reject_type(const struct js_evaluator *evaluator, const struct js_operand *operand,
                    const char *wanted);

/* A primitive VALUE gives its own type. */
struct js_operand js_operand_of(struct jitscope_value value);
/* An operand that has no value, because of a failure. TYPE may be nullptr. */
struct js_operand js_no_value(const char *type);
struct js_operand js_member_operand(const struct js_object *object, size_t index);

static inline struct js_operand js_integer_operand(enum jitscope_value_kind kind, int64_t number)
{
    return js_operand_of((struct jitscope_value){kind, .as.integer = number});
}

static inline bool js_is_null_value(struct jitscope_value value)
{
    return value.kind == JITSCOPE_REFERENCE && !value.as.address;
}

/* These three fail if OPERAND has no such value, and return false after any failure. */
bool js_require_value(const struct js_evaluator *evaluator, const struct js_operand *operand);
bool js_require_reference(const struct js_evaluator *evaluator, const struct js_operand *operand);
bool js_open_operand(const struct js_evaluator *evaluator, const struct js_operand *operand,
                     struct js_object *object);

/* The runtime class if OPERAND is an object that can be read, or else its declared type. */
const char *js_operand_type(const struct js_evaluator *evaluator, const struct js_operand *operand);
/* The primitive that OPERAND's type is or boxes, or JITSCOPE_UNAVAILABLE. */
enum jitscope_value_kind js_operand_kind(const struct js_evaluator *evaluator,
                                         const struct js_operand *operand);
/* Returns OPERAND's primitive, out of its box if it has one. WANTED is for js_reject_type(). */
struct jitscope_value js_unbox(const struct js_evaluator *evaluator,
                               const struct js_operand *operand, const char *wanted);
/* Fails unless OPERAND can be promoted to an int. */
int64_t js_require_int(const struct js_evaluator *evaluator, const struct js_operand *operand);
/* The same, and it must be from 0 to just below LENGTH. */
size_t js_require_index(const struct js_evaluator *evaluator, const struct js_operand *operand,
                        size_t length);

/* Whether two references are the same, as Java's == says. */
bool js_are_identical(const struct js_evaluator *evaluator, const struct js_operand *a,
                      const struct js_operand *b);
