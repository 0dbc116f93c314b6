/* Counts stacks in bounded memory. Past a limit, the counts so far spill to a temporary file. */
#pragma once

#include "base/error.h"

struct js_stack_counts;

struct js_counted_stack {
    uint64_t count;
    uint32_t depth;
    uint32_t ids[] __attribute__((counted_by(depth))); /* innermost first */
};

struct js_stack_counts *js_stack_counts_create(size_t memory_limit);
void js_stack_counts_destroy(struct js_stack_counts *counts);

typedef struct js_stack_counts js_stack_counts;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_stack_counts, js_stack_counts_destroy)

void js_stack_counts_add(struct js_stack_counts *counts, const uint32_t *ids, size_t depth,
                         uint64_t count);

/*
 * Visits each stack. A stack that was counted before and after a spill is visited more than once.
 */
bool js_stack_counts_visit(const struct js_stack_counts *counts,
                           void (*visit)(const struct js_counted_stack *stack, void *context),
                           void *context, js_error **error);
