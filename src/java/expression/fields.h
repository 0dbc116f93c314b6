/* Finds the variable or field that a name means (JLS 6.5.6 and 15.11). */
#pragma once

#include "java/expression/operand.h"

/*
 * Looks for NODE's name among the frame's variables, then the fields and captured variables of its
 * class and of each enclosing class. Returns false if there is none.
 */
bool js_find_name(const struct js_evaluator *evaluator, const struct js_expression *node,
                  struct js_operand *result);

/* Lists the fields that a name alone may mean in METHOD, less those that one of its locals hides.
 */
GPtrArray *js_list_field_names(struct js_runtime *runtime, const struct js_method *method);

/* Finds `this`, or with an OUTER class `OUTER.this`. Returns false if the frame has none. */
bool js_find_this(const struct js_evaluator *evaluator, const struct js_expression *node,
                  const struct js_class *outer, struct js_operand *result);

/* Whether CLASS inherits a member of its supertype DECLARER that has this ACCESS (JLS 8.2). */
bool js_is_inherited(const struct js_class *class, const struct js_class *declarer,
                     unsigned access);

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
