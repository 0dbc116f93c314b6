/* Walks and names the samples of a batch, trusting all that was decoded before. */
#pragma once

#include "sample/naming.h"
#include "sample/source.h"
#include "walk/walker.h"

struct js_traced_frame {
    uint64_t pc, sp, base;
    const void *record; /* the js_code that it runs, in the interpreter the js_method, or nullptr */
    uint32_t location;
    bool is_java, is_native;
    bool is_java_call; /* so its callers follow from its place and the stack alone */
};

struct js_trace {
    guint first, depth; /* among the frames */
    const char *label;  /* says why it ends early; nullptr if it reaches the root */
    bool has_gap;       /* a label stands for some of its native frames */
};

struct js_traces {
    struct js_walker *walker;
    struct js_naming *naming;
    GArray *traces, *frames;     /* a trace for each sample, and their frames, innermost first */
    GHashTable *codes, *methods; /* that the frames and their names rest on */
    GHashTable *latest;          /* by tid: the index, plus one, of its last whole trace */
    uint64_t return_barrier;     /* 0 until a walk has met it */
    bool has_unknown_code;       /* a walk broke in what may be a new library */
    bool broke_in_interpreter;   /* perhaps over a method that has been replaced */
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
