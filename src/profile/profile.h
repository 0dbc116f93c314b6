/* A profile: counted stacks of locations. It refers to nothing in the target. */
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
    JS_LINE_LABEL, /* no frame: a thread's name, or why a stack ends early */
    JS_LINE_KINDS
};

struct js_profile_line {
    uint32_t name, file; /* among the strings */
    uint32_t number, kind;
};

/* What one machine frame was doing. */
struct js_profile_location {
    uint32_t line_count;
    struct js_profile_line lines[] __attribute__((counted_by(line_count))); /* innermost first */
};

/* What a profile measures. */
struct js_profile_kind {
    const char *name, *unit; /* as pprof has them: cpu, nanoseconds */
    const char *title;       /* for people */
};

struct js_profile {
    GPtrArray *strings; /* printable; the first is empty */
    GPtrArray *locations;
    struct js_stack_counts *stacks; /* of indexes to the locations */

    const struct js_profile_kind *kind;
    int64_t period; /* the weight of one sample, in the unit of that kind */
    int pid;
    int64_t start, duration; /* in nanoseconds; the start is since 1970 */
    uint64_t samples, broken, lost;

    GHashTable *string_indexes, *location_indexes;
    struct js_arena memory;
};

void js_profile_init(struct js_profile *profile);
void js_profile_clear(struct js_profile *profile);

/* Both return an index, and add only what is new. TEXT may be nullptr. */
uint32_t js_profile_string(struct js_profile *profile, const char *text);
uint32_t js_profile_location(struct js_profile *profile, const struct js_profile_line *lines,
                             size_t count);

/* One that has a name and no source line. */
uint32_t js_profile_plain_location(struct js_profile *profile, const char *name,
                                   enum js_line_kind kind);
/* Counts time that no stack is known for, as a stack of LABEL alone. */
void js_profile_add_lost(struct js_profile *profile, const char *label, uint64_t count);

/* Replaces the js_profile_lines in LINES by those of STACK, outermost first. */
void js_profile_expand(const struct js_profile *profile, const struct js_counted_stack *stack,
                       GArray *lines);
