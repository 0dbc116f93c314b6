/* Applies Java's operators to operands of any type: primitives, boxes, strings and objects. */
#pragma once

#include "java/expression/types.h"

struct js_operand js_unary(const struct js_evaluator *evaluator, const struct js_expression *node,
                           const struct js_operand *operand);
/* Evaluates both operands of && and ||, so the caller does the short-circuiting. */
struct js_operand js_binary(const struct js_evaluator *evaluator, const struct js_expression *node,
                            const struct js_operand *left, const struct js_operand *right);
/* Gives CHOSEN the type that `?:` has. Only the type of OTHER, the other branch, is used. */
struct js_operand js_choose(const struct js_evaluator *evaluator, const struct js_operand *chosen,
                            const struct js_operand *other);
struct js_operand js_cast(const struct js_evaluator *evaluator, const struct js_operand *operand,
                          const struct js_type *type);
bool js_is_instance(const struct js_evaluator *evaluator, const struct js_operand *operand,
                    const struct js_type *type);
/* Fails unless OPERAND is a boolean, or a box of one. */
bool js_is_true(const struct js_evaluator *evaluator, const struct js_operand *operand);
