/*
 * The policy of a breakpoint on a Java place: which addresses each thread must trap, and what to do
 * at each. It neither sets a breakpoint nor stops a thread. doc/watch.md explains the method.
 */
#pragma once

#include "hotspot/hooks.h"
#include "walk/walker.h"
#include "watch/compilations.h"
#include "watch/plan.h"

struct js_coverage {
    struct hs_vm *vm;
    struct js_walker *walker;
    struct js_messages *messages;
    struct hs_hooks hooks;
    struct js_points points;
    struct js_carriers *carriers;
    struct js_compilations compilations;
    struct js_epoch scratch; /* for what must be read afresh, such as the state of code */

    /* The mechanism sets these two. */
    bool is_reporting; /* hits are expected now, so a thread's lack of registers is a gap */
    bool is_suspended; /* nothing is trapped but new classes and new code */

    /* The mechanism clears these three, once it has acted on them. */
    bool has_new_plan, has_new_classes;
    bool has_unseen_frames; /* every thread must be examined again */

    bool lacks_registers;  /* some plan since the last poll was incomplete */
    bool misses_classes;   /* some thread had no register left for new classes */
    bool has_run_compiled; /* a frame with a point may have been compiled, and then deoptimized */
    gint64 next_search;
};

/* What the policy remembers of one thread. */
struct js_covered_thread {
    bool is_compiler;
    uint64_t replaced_method; /* the Method whose code this compiler is about to replace, or 0 */
    struct js_running_frames *frames;
};

/* The innermost frame of a thread that has reached the place. */
struct js_hit {
    struct js_anchor top;
    const struct js_point *point; /* nullptr in compiled code, where TOP's pc has the site */
    bool was_never_compiled;
};

/* Searches the classes and the code. SPEC and MESSAGES must outlive COVERAGE. */
bool js_coverage_init(struct js_coverage *coverage, struct js_walker *walker,
                      const struct js_location_spec *spec, struct js_messages *messages,
                      js_error **error);
void js_coverage_clear(struct js_coverage *coverage);
/* Adds the classes and the code that are new since the last search. */
void js_coverage_search(struct js_coverage *coverage);
/* Looks for the changes that no trap reports. Call it several times a second. */
void js_coverage_poll(struct js_coverage *coverage);

/* Whether the JavaThread at HANDLE is a compiler. A thread that a compiler starts is one too. */
bool js_coverage_is_compiler(const struct js_coverage *coverage, uint64_t handle);

/* Returns what THREAD must trap now, and says what that leaves out. */
struct js_plan js_coverage_plan(struct js_coverage *coverage, struct js_covered_thread *thread);

enum js_reaction { JS_NO_HIT, JS_HIT, JS_NEWS /* of a class or of code */ };

/*
 * Handles a trap of THREAD. It may change REGISTERS, which must then be written all at once. The
 * current epoch may be an old one, but the target's pages must be fresh.
 */
enum js_reaction js_coverage_react(struct js_coverage *coverage, struct js_covered_thread *thread,
                                   struct js_registers *registers, struct js_hit *hit);
