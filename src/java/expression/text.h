/* Compares, searches and joins strings, char by char as java.lang.String does. */
#pragma once

#include "java/expression/operand.h"

/* Whether the class NAME is String or one of its builders. Each STRING below may be any of them. */
bool js_is_text_class(const char *name);

size_t js_string_length(const struct js_evaluator *evaluator, const struct js_operand *string);
/* Reads at most LIMIT chars from index FIRST on. After a failure the array is empty. */
GArray *js_string_chars(const struct js_evaluator *evaluator, const struct js_operand *string,
                        size_t first, size_t limit);

/* OTHER may be any value, or null. */
bool js_string_equals(const struct js_evaluator *evaluator, const struct js_operand *string,
                      const struct js_operand *other);
/* Whether PART is in STRING at INDEX, which may be out of bounds. */
bool js_string_has_at(const struct js_evaluator *evaluator, const struct js_operand *string,
                      int64_t index, const struct js_operand *part);
/* Returns the first index of PART in STRING, or -1. */
int64_t js_string_find(const struct js_evaluator *evaluator, const struct js_operand *string,
                       const GArray *part);

/* Makes a string of CHARS, unless they are too many. */
struct js_operand js_string_operand(const struct js_evaluator *evaluator,
                                    const struct js_expression *node, const GArray *chars);
struct js_operand js_concatenate(const struct js_evaluator *evaluator,
                                 const struct js_expression *node, const struct js_operand *left,
                                 const struct js_operand *right);
