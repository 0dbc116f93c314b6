/* Evaluates the expressions of `--print`, and formats the result of `jitscope print`. */
#pragma once

#include "java/expression/evaluate.h"

struct js_printed {
    const char *text;
    const struct js_expression *tree;
    bool has_resolved; /* some frame has had its names */
};

/* Parses TEXTS, which ends in nullptr, into ARENA. The result ends in an entry with no text. */
struct js_printed *js_parse_printed(const char *const *texts, struct js_arena *arena,
                                    js_error **error);

/*
 * Returns false if FRAME lacks one of PRINTED's names. Any other failure gives an unavailable
 * VALUE, with the reason.
 */
bool js_evaluate_printed(struct js_runtime *runtime, const struct jitscope_frame *frame,
                         struct js_printed *printed, struct jitscope_value *value);

/* Returns a primitive's type or an object's runtime class, or nullptr if VALUE has neither. */
const char *js_value_type(struct js_runtime *runtime, struct jitscope_value value);

/* Appends one line of text, or with JITSCOPE_JSON one object, for the VALUE of EXPRESSION. */
void js_append_value_report(GString *out, struct js_runtime *runtime, unsigned options,
                            const char *expression, struct jitscope_value value, unsigned depth);
