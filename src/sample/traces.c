#include "sample/traces.h"

/*
 * The outer frames of a thread's last trace whose stack bytes have not changed since. A walk that
 * reaches one of them stops there, and the rest are copied.
 */
struct unchanged {
    const struct js_traced_frame *next, *end;
    bool is_reached; /* NEXT is the last frame that was walked */
};

void js_traces_init(struct js_traces *traces, struct js_walker *walker, struct js_naming *naming)
{
    *traces = (struct js_traces){
        .walker = walker,
        .naming = naming,
        .traces = g_array_new(false, false, sizeof(struct js_trace)),
        .frames = g_array_sized_new(false, false, sizeof(struct js_traced_frame), 1),
        .codes = g_hash_table_new(nullptr, nullptr),
        .methods = g_hash_table_new(nullptr, nullptr),
        .last_by_tid = g_hash_table_new(nullptr, nullptr),
    };
}

void js_traces_clear(struct js_traces *traces)
{
    g_array_unref(traces->traces);
    g_array_unref(traces->frames);
    g_hash_table_unref(traces->codes);
    g_hash_table_unref(traces->methods);
    g_hash_table_unref(traces->last_by_tid);
}

/* Returns an address above all that the walk of TRACE read, or 0 if TRACE is incomplete. */
static uint64_t stack_end(const struct js_traces *traces, const struct js_trace *trace)
{
    enum { ROOT_FRAME = 256 };
    return trace->label || !trace->depth
               ? 0
               : js_frames_of(traces, trace)[trace->depth - 1].sp + ROOT_FRAME;
}

/* Returns the lowest address, to within a block, from which two copies are equal up to END. */
static uint64_t common_suffix_start(const struct js_span *one, const struct js_span *other,
                                    uint64_t end)
{
    enum { BLOCK = 64 };
    while (js_span_holds(one, end - BLOCK, BLOCK) && js_span_holds(other, end - BLOCK, BLOCK) &&
           memcmp(one->bytes + (end - BLOCK - one->start),
                  other->bytes + (end - BLOCK - other->start), BLOCK) == 0)
        end -= BLOCK;
    return end;
}

static struct unchanged find_unchanged(const struct js_traces *traces,
                                       const struct js_sample *samples, guint index)
{
    guint latest =
        GPOINTER_TO_UINT(g_hash_table_lookup(traces->last_by_tid, js_key(samples[index].tid)));
    if (!latest--)
        return (struct unchanged){};
    const struct js_trace *trace = js_trace_at(traces, latest);
    uint64_t lowest = common_suffix_start(&samples[latest].stack, &samples[index].stack,
                                          stack_end(traces, trace));
    const struct js_traced_frame *first = js_frames_of(traces, trace);
    struct unchanged unchanged = {first + trace->depth, first + trace->depth, false};
    /* Stop where sp is out of order: a signal handler may have run on another stack. */
    for (uint64_t above = UINT64_MAX; unchanged.next > first && unchanged.next[-1].sp >= lowest &&
                                      unchanged.next[-1].sp <= above;)
        above = (--unchanged.next)->sp;
    return unchanged;
}

static bool is_java_call(const struct js_frame *frame)
{
    return frame->site && !frame->is_interrupted && !frame->depends_on_heap;
}

static bool is_unchanged(const struct js_frame *frame, void *context)
{
    struct unchanged *unchanged = context;
    while (unchanged->next != unchanged->end && unchanged->next->sp < frame->sp)
        unchanged->next++;
    const struct js_traced_frame *before = unchanged->next;
    unchanged->is_reached = before != unchanged->end && before->sp == frame->sp &&
                            before->pc == frame->pc && before->base == frame->base &&
                            before->is_java_call && is_java_call(frame);
    return unchanged->is_reached;
}

/* A walk may have broken at PC only because our caches are stale. Note what to check again. */
static void note_broken_walk(struct js_traces *traces, uint64_t pc)
{
    struct js_runtime *runtime = traces->walker->runtime;
    g_autoptr(js_error) ignored = nullptr;
    if (!runtime->code->owns(runtime, pc)) {
        traces->has_unknown_code |= !js_target_mapping_at(runtime->target, pc);
        return;
    }
    const struct js_code *code = runtime->code->code_at(runtime, pc, &ignored);
    if (!code)
        return;
    g_hash_table_add(traces->codes, (gpointer)code);
    traces->broke_in_interpreter |= code->kind == JITSCOPE_FRAME_INTERPRETED;
}

static const char *label_for(struct js_traces *traces, const struct js_sample *sample,
                             const struct js_sample_walk *walk)
{
    if (!walk->failure)
        return nullptr;
    if (walk->failure == JITSCOPE_ERROR_UNSUPPORTED)
        return "[frames in the heap]";
    if (sample->is_cut && walk->failed_at_end_of_copy)
        return "[stack too deep]";
    note_broken_walk(traces, walk->last_pc);
    return "[broken stack]";
}

static struct js_traced_frame trace_frame(struct js_traces *traces, const struct js_frame *frame)
{
    struct js_traced_frame traced = {.pc = frame->pc,
                                     .sp = frame->sp,
                                     .base = frame->base,
                                     .record = frame->code,
                                     .location =
                                         js_name_frame(traces->naming, frame, traces->methods),
                                     .is_java = frame->site != nullptr,
                                     .is_native = !frame->code,
                                     .is_java_call = is_java_call(frame)};
    traced.is_interpreted = frame->site && frame->kind == JITSCOPE_FRAME_INTERPRETED;
    if (traced.is_interpreted)
        traced.record = frame->site->scopes->method;
    else if (frame->code)
        g_hash_table_add(traces->codes, (gpointer)frame->code);
    return traced;
}

static void add_frames(struct js_traces *traces, const struct js_sample_walk *walk)
{
    guint first = traces->frames->len;
    g_array_set_size(traces->frames, first + walk->count);
    for (size_t i = 0; i < walk->count; i++)
        g_array_index(traces->frames, struct js_traced_frame, first + i) =
            trace_frame(traces, &walk->frames[i]);
    traces->return_barrier = walk->return_barrier ?: traces->return_barrier;
}

static struct js_sample_start start_of(const struct js_sample *sample)
{
    return (struct js_sample_start){.handle = sample->handle,
                                    .is_cut = sample->is_cut,
                                    .is_stale =
                                        g_get_monotonic_time() - sample->time > JS_MAX_SAMPLE_AGE};
}

/* The frames are valid until the next walk. */
static struct js_sample_walk walk_from_anchor(struct js_traces *traces,
                                              const struct js_sample *sample)
{
    struct js_sample_start start = start_of(sample);
    start.anchor = sample->anchor;
    start.stack = sample->java_stack;
    uint64_t slot = start.anchor.sp - JS_WORD;
    if (!js_span_holds(&start.stack, slot, JS_WORD))
        return (struct js_sample_walk){.failure = JITSCOPE_ERROR_UNREADABLE};
    if (!start.anchor.pc)
        memcpy(&start.anchor.pc, start.stack.bytes + (slot - start.stack.start), JS_WORD);
    return js_walk_sample(traces->walker, &start, nullptr, nullptr);
}

/*
 * If the walk found only native frames, because they cannot be unwound or lie on another stack,
 * this appends a label and then the Java frames from the anchor.
 */
static void bridge_native_frames(struct js_traces *traces, const struct js_sample *sample,
                                 struct js_trace *trace)
{
    const struct js_traced_frame *frames = js_frames_of(traces, trace);
    guint depth = traces->frames->len - trace->first;
    for (guint i = 0; i < depth; i++) {
        if (!frames[i].is_native)
            return;
    }
    struct js_sample_walk walk = walk_from_anchor(traces, sample);
    if (walk.failure)
        return;
    /* A pc outside every mapping is where the unwinding went wrong, and is no real frame. */
    while (depth > 1 &&
           !js_target_mapping_at(traces->walker->runtime->target, frames[depth - 1].pc))
        depth--;
    struct js_traced_frame gap = {.location =
                                      js_name_label(traces->naming, "[more native frames]")};
    g_array_append_val(g_array_set_size(traces->frames, trace->first + depth), gap);
    add_frames(traces, &walk);
    trace->label = nullptr;
    trace->has_gap = true;
}

static bool is_stack_unchanged(struct js_target *target, const struct js_span *stack)
{
    g_autofree uint8_t *bytes = g_malloc(stack->size);
    return js_process_read(target, stack->start, bytes, stack->size) == stack->size &&
           memcmp(bytes, stack->bytes, stack->size) == 0;
}

/*
 * A virtual thread's frames in the heap are read after its sample. If it has had time to return and
 * call down again, this puts a label between the sampled frames of WALK and those in the heap.
 */
static void mark_late_callers(struct js_traces *traces, const struct js_sample *sample,
                              const struct js_sample_walk *walk, struct js_trace *trace)
{
    constexpr gint64 MAX_AGE = G_TIME_SPAN_MILLISECOND;
    size_t sampled = 0;
    while (sampled < walk->count && !walk->frames[sampled].is_in_heap)
        sampled++;
    if (sampled == walk->count)
        return;
    bool is_prompt = g_get_monotonic_time() - sample->time <= MAX_AGE;
    bool may_be_blocked = !walk->frames[0].code;
    if (!walk->has_yielded &&
        (is_prompt ||
         (may_be_blocked && is_stack_unchanged(traces->walker->runtime->target, &sample->stack))))
        return;
    struct js_traced_frame label = {.location =
                                        js_name_label(traces->naming, "[callers are a guess]")};
    g_array_insert_val(traces->frames, trace->first + sampled, label);
    trace->has_gap = true;
}

static void trace_stack(struct js_traces *traces, const struct js_sample *samples, guint index,
                        struct js_trace *trace)
{
    const struct js_sample *sample = &samples[index];
    struct unchanged unchanged = find_unchanged(traces, samples, index);
    struct js_sample_start start = start_of(sample);
    start.registers = sample->registers;
    start.known = sample->known;
    start.stack = sample->stack;
    struct js_sample_walk walk = js_walk_sample(traces->walker, &start, is_unchanged, &unchanged);
    /* A thread whose stack is unchanged is blocked, so even an old sample fits its heap frames. */
    if (walk.return_barrier && start.is_stale &&
        is_stack_unchanged(traces->walker->runtime->target, &sample->stack)) {
        start.is_stale = false;
        walk = js_walk_sample(traces->walker, &start, nullptr, nullptr);
    }
    size_t reused = unchanged.is_reached ? unchanged.end - unchanged.next - 1 : 0;
    size_t first_reused =
        reused ? unchanged.next + 1 - (struct js_traced_frame *)traces->frames->data : 0;
    add_frames(traces, &walk);
    guint end = traces->frames->len;
    auto frames = (struct js_traced_frame *)g_array_set_size(traces->frames, end + reused)->data;
    memcpy(frames + end, frames + first_reused, reused * sizeof *frames);
    trace->label = label_for(traces, sample, &walk);
    if (walk.return_barrier)
        mark_late_callers(traces, sample, &walk, trace);
    if (sample->anchor.sp && (trace->label || sample->java_stack.start != sample->stack.start))
        bridge_native_frames(traces, sample, trace);
    /* Frames in the heap may change while the stack does not, so such a trace is not reused. */
    if (!trace->label && !trace->has_gap && !walk.return_barrier)
        g_hash_table_insert(traces->last_by_tid, js_key(sample->tid), js_key(index + 1));
}

static void trace_sample(struct js_traces *traces, const struct js_sample *samples, guint index,
                         struct js_trace *trace)
{
    const struct js_sample *sample = &samples[index];
    /* A thread that is ending has no registers. */
    if (sample->kind == JS_SAMPLE_STACK && sample->registers[JS_PC]) {
        trace_stack(traces, samples, index, trace);
    } else if (sample->kind == JS_SAMPLE_CALL || sample->kind == JS_SAMPLE_UNMOUNTED) {
        struct js_sample_start start = {.object = sample->handle};
        struct js_sample_walk walk = sample->kind == JS_SAMPLE_CALL
                                         ? walk_from_anchor(traces, sample)
                                         : js_walk_sample(traces->walker, &start, nullptr, nullptr);
        add_frames(traces, &walk);
        trace->label = label_for(traces, sample, &walk);
    }
    trace->depth = traces->frames->len - trace->first;
}

void js_trace_batch(struct js_traces *traces, const struct js_batch *batch)
{
    const struct js_sample *samples = (const struct js_sample *)batch->samples->data;
    g_array_set_size(traces->traces, 0);
    g_array_set_size(traces->frames, 0);
    g_hash_table_remove_all(traces->codes);
    g_hash_table_remove_all(traces->methods);
    g_hash_table_remove_all(traces->last_by_tid);
    traces->has_unknown_code = traces->broke_in_interpreter = false;
    js_target_drop_pages(traces->walker->runtime->target);
    for (guint i = 0; i < batch->samples->len; i++) {
        struct js_trace trace = {.first = traces->frames->len};
        trace_sample(traces, samples, i, &trace);
        trace.traced_at = g_get_monotonic_time();
        g_array_append_val(traces->traces, trace);
    }
}
