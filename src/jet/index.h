/* Which addresses hold generated code, by the finder's list. */
#pragma once

#include "jet/vm.h"

/*
 * During the walk of a sample, anonymous memory near its stack is taken for stack, and refused.
 * JET's code and records can lie there. While one of these lives, they are read from the process.
 */
typedef struct {
    struct js_target *target;
    struct js_span stack;
} jet_off_stack;

static inline jet_off_stack jet_leave_stack(struct js_target *target)
{
    jet_off_stack held = {target, target->sampled_stack};
    target->sampled_stack = (struct js_span){};
    return held;
}

static inline void jet_return_to_stack(const jet_off_stack *held)
{
    held->target->sampled_stack = held->stack;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(jet_off_stack, jet_return_to_stack)
#define JET_READ_OFF_STACK(target)                                                                 \
    [[maybe_unused]] g_auto(jet_off_stack) held = jet_leave_stack(target)

/* jet_entries by start. The list is read again whenever the target's memory may have changed. */
GArray *jet_entries(const struct jet_vm *vm);

/* The method or the stub at PC, if there is one. A stub has no record. */
bool jet_entry_at(const struct jet_vm *vm, uint64_t pc, struct jet_entry *entry);

bool jet_owns(const struct js_runtime *runtime, uint64_t pc);
const char *jet_explain_address(struct js_runtime *runtime, uint64_t address);
uint64_t jet_locate(struct js_runtime *runtime, uint64_t bits, enum js_encoding encoding,
                    const struct js_frame *frame, js_error **error);
