/*
 * A profile is a set of counted stacks, and the locations and strings that they are made of. It
 * refers to nothing in the target, so it outlives the JVM.
 */
#pragma once

#include "base/arena.h"
#include "profile/stack_counts.h"

enum js_line_kind {
    JS_LINE_COMPILED,
    JS_LINE_INLINED,
    JS_LINE_INTERPRETED,
    JS_LINE_STUB,
    JS_LINE_NATIVE,
    JS_LINE_KERNEL,
    JS_LINE_LABEL, /* not a frame: a thread's name, or why a stack ends early */
    JS_LINE_KINDS
};

/* One function and source line, like pprof's Line. */
struct js_profile_line {
    uint32_t name, file;   /* indexes into the profile's strings */
    uint32_t number, kind; /* the line number or 0, and a js_line_kind */
};

/* One machine frame, like pprof's Location. It has a line for each inlined method too. */
struct js_profile_location {
    uint32_t line_count;
    struct js_profile_line lines[] __attribute__((counted_by(line_count))); /* innermost first */
};

/* What a profile measures. */
struct js_profile_kind {
    const char *name, *unit; /* as pprof spells them: cpu, nanoseconds */
    const char *title;       /* shown in the flame graph */
};

struct js_profile {
    GPtrArray *strings; /* printable; the first is empty */
    GPtrArray *locations;
    struct js_stack_counts *stacks; /* their ids are indexes into LOCATIONS */

    const struct js_profile_kind *kind;
    int64_t period; /* what a count of 1 stands for, in the unit of KIND */
    int pid;
    int64_t start, duration; /* in nanoseconds; the start is since 1970 */
    /* In periods. BROKEN counts the SAMPLES whose stacks are incomplete. LOST is not in SAMPLES. */
    uint64_t samples, broken, lost;

    GHashTable *string_indexes, *location_indexes;
    struct js_arena memory;
};

void js_profile_init(struct js_profile *profile);
void js_profile_clear(struct js_profile *profile);

/* These intern a string or a location, and return its index. TEXT may be nullptr. */
uint32_t js_profile_string(struct js_profile *profile, const char *text);
uint32_t js_profile_location(struct js_profile *profile, const struct js_profile_line *lines,
                             size_t count);

/* Interns a location that has a name and no source line. */
uint32_t js_profile_plain_location(struct js_profile *profile, const char *name,
                                   enum js_line_kind kind);
/* Counts COUNT periods whose stack is unknown, as a stack that holds only LABEL. */
void js_profile_add_lost(struct js_profile *profile, const char *label, uint64_t count);

/* Replaces the js_profile_lines in LINES by those of STACK, outermost first. */
void js_profile_expand(const struct js_profile *profile, const struct js_counted_stack *stack,
                       GArray *lines);
