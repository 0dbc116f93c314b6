/*
 * Covers the compiled frames that were running before the traps were set. Each is deoptimized when
 * its callee returns to it. A top frame must first come to a poll or a call.
 */
#pragma once

#include "watch/coverage.h"

/* Says which frames of unmounted virtual threads may pass a point unseen. No trap can cover them.
 */
void js_check_unmounted_frames(struct js_coverage *coverage);

/* These are the frames of one thread. */
struct js_running_frames *js_running_frames_create(void);
void js_running_frames_free(struct js_running_frames *frames);

/* Drops all that is known of the frames. Unless IS_SETTLED, the thread must then be examined. */
void js_running_frames_reset(struct js_running_frames *frames, bool is_settled);
/* Returns nullptr if a trap covers every frame. Otherwise returns why not, to end a message. */
const char *js_running_frames_problem(const struct js_running_frames *frames);
/* Leaves the frames that have the problem uncovered. */
void js_running_frames_give_up(struct js_running_frames *frames);
/* Whether a frame takes a register until its callee returns. */
bool js_running_frames_await_return(const struct js_running_frames *frames);

/*
 * Walks THREAD, which must not run meanwhile. REGISTERS is nullptr for a thread that waits in a
 * system call. They are changed only if IS_TRAPPED: at any other stop, a fault may be pending.
 */
void js_running_frames_examine(struct js_running_frames *frames, struct js_coverage *coverage,
                               struct jitscope_thread *thread, struct js_registers *registers,
                               bool is_trapped);

/*
 * Whether the thread cannot loop in an interpreted METHOD before its next trap, provided that each
 * call of METHOD has been trapped since TRAPPED_SINCE. That is known only while a return is
 * awaited.
 */
bool js_running_frames_rule_out_osr(const struct js_running_frames *frames, uint64_t method,
                                    gint64 trapped_since);
/* Notes that the thread has begun to run METHOD in the interpreter. */
void js_running_frames_note_call(struct js_running_frames *frames, uint64_t method);

void js_running_frames_trap(struct js_running_frames *frames, struct js_planner *planner);
void js_running_frames_trap_extras(const struct js_running_frames *frames,
                                   struct js_planner *planner);
/* Returns whether the trap was one of those, and is dealt with. */
bool js_running_frames_react(struct js_running_frames *frames, struct js_coverage *coverage,
                             struct js_registers *registers);
