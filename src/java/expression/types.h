/* Finds the classes that an expression names, and tells which types an object has. */
#pragma once

#include "java/expression/operand.h"

/* Returns the class whose method the frame runs, or nullptr. */
const struct js_class *js_frame_class(const struct js_evaluator *evaluator);
/* Returns the class in whose source CLASS is nested, or nullptr if none is loaded. */
const struct js_class *js_enclosing_class(const struct js_evaluator *evaluator,
                                          const struct js_class *class);
/* Returns the class with this full NAME that has NEAR's loader, or the only one, or nullptr. */
const struct js_class *js_class_named(const struct js_evaluator *evaluator, const char *name,
                                      const struct js_class *near);

/*
 * Looks up the dotted name of NODE. OUTER is the class that the part before the last dot names, if
 * it does. Sets *CLASS to nullptr and fails if the name is ambiguous. Returns false if no loaded
 * class has the name.
 */
bool js_find_named_class(const struct js_evaluator *evaluator, const struct js_expression *node,
                         const struct js_class *outer, const struct js_class **class);

struct js_type {
    const char *name;             /* without the brackets */
    const struct js_class *class; /* nullptr if NAME is a primitive type */
    int dimensions;
};

/* Looks up the type of a cast or an instanceof. */
bool js_find_type(struct js_evaluator *evaluator, const struct js_expression *node,
                  struct js_type *type);

bool js_is_subtype(const struct js_evaluator *evaluator, const struct js_class *class,
                   const struct js_type *type);
/* Whether CLASS implements the interface that has this full NAME. */
bool js_implements(const struct js_evaluator *evaluator, const struct js_class *class,
                   const char *name);
/* Returns CLASS, or the runtime's own class if CLASS is that of a made string. */
const struct js_class *js_loaded_class(const struct js_evaluator *evaluator,
                                       const struct js_class *class);
