/* Counts stacks in constant memory: past a limit, what has been counted moves to a temporary file.
 */
#pragma once

#include "base/error.h"

struct js_tally;

struct js_counted_stack {
    uint64_t count;
    uint32_t depth;
    uint32_t ids[] __attribute__((counted_by(depth))); /* innermost first */
};

struct js_tally *js_tally_create(size_t memory_limit);
void js_tally_destroy(struct js_tally *tally);

typedef struct js_tally js_tally;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_tally, js_tally_destroy)

void js_tally_add(struct js_tally *tally, const uint32_t *ids, size_t depth, uint64_t count);

/* A stack that was counted both before and after a move comes more than once. */
bool js_tally_visit(const struct js_tally *tally,
                    void (*visit)(const struct js_counted_stack *stack, void *context),
                    void *context, js_error **error);
