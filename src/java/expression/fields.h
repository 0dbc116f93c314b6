/* Finds the variable or field that a name means (JLS 6.5.6 and 15.11). */
#pragma once

#include "java/expression/operand.h"

/*
 * Looks for NODE's name among the frame's variables, then the fields and captured variables of its
 * class and of each enclosing class. Returns false if there is none.
 */
bool js_find_name(const struct js_evaluator *evaluator, const struct js_expression *node,
                  struct js_operand *result);

/* Finds `this`, or with an OUTER class `OUTER.this`. Returns false if the frame has none. */
bool js_find_this(const struct js_evaluator *evaluator, const struct js_expression *node,
                  const struct js_class *outer, struct js_operand *result);

/* Returns false if CLASS neither declares nor inherits a static field NAME. */
bool js_find_static(const struct js_evaluator *evaluator, const struct js_class *class,
                    const char *name, struct js_operand *result);

/*
 * Reads the field that NODE names. It is that of HOLDER's declared class, as in Java, or that of
 * its runtime class if the declared one has none.
 */
struct js_operand js_access_field(const struct js_evaluator *evaluator,
                                  const struct js_expression *node,
                                  const struct js_operand *holder);
