/* Walks and names the samples of a batch. It trusts the epoch, which decoder.c then revalidates. */
#pragma once

#include "sample/naming.h"
#include "sample/source.h"
#include "walk/walker.h"

struct js_traced_frame {
    uint64_t pc, sp, base;
    const void *record; /* its js_code, its js_method if it is interpreted, or nullptr */
    uint32_t location;
    bool is_java, is_native, is_interpreted;
    bool is_java_call; /* its callers depend only on its pc, sp, base and the stack */
};

struct js_trace {
    guint first, depth; /* its range within js_traces.frames */
    const char *label;  /* why the trace ends early; nullptr if it reaches the root */
    bool has_gap;       /* a label in it stands for native frames, or marks a guess */
    gint64 traced_at;   /* all its records were read by this time */
};

struct js_traces {
    struct js_walker *walker;
    struct js_naming *naming;
    GArray *traces, *frames;     /* a trace for each sample, and their frames, innermost first */
    GHashTable *codes, *methods; /* sets of the records that the traces depend on */
    GHashTable *last_by_tid;     /* the index, plus one, of each thread's last complete trace */
    uint64_t return_barrier;     /* 0 until a walk has met it */
    bool has_unknown_code;       /* a walk broke in what may be a new library */
    bool broke_in_interpreter;   /* perhaps because a cached method is stale */
};

void js_traces_init(struct js_traces *traces, struct js_walker *walker, struct js_naming *naming);
void js_traces_clear(struct js_traces *traces);

/* Replaces the contents of TRACES. */
void js_trace_batch(struct js_traces *traces, const struct js_batch *batch);

static inline const struct js_trace *js_trace_at(const struct js_traces *traces, guint index)
{
    return &g_array_index(traces->traces, struct js_trace, index);
}

static inline const struct js_traced_frame *js_frames_of(const struct js_traces *traces,
                                                         const struct js_trace *trace)
{
    return &g_array_index(traces->frames, struct js_traced_frame, trace->first);
}
