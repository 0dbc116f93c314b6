#include "walk/walker.h"

#include "target/sample.h"
#include "walk/stack_trace.h"

struct unwind_state {
    struct js_walker *walker;
    struct js_runtime *runtime;
    struct jitscope_thread *thread;
    struct js_walk walk;
    bool is_one_segment;
    bool follows_gap;
    enum jitscope_error_code failure; /* the first failure, whose pc and sp follow */
    uint64_t failed_pc, failed_sp;
    int steps_at_same_sp; /* since the stack pointer last changed */
    guint count;          /* of machine frames in the walker's scratch */
    size_t frame_count;   /* of frames, with the inlined ones */
    size_t saved_frames;  /* of the threads that were walked before */
    GHashTable *visited;  /* the stack pointers of the first VISITED_COUNT frames, or nullptr */
    guint visited_count;

    /* The rest is set only for a sample. */
    const struct js_span *sampled_span;
    js_frame_test *is_last;
    void *context;
};

void js_walker_init(struct js_walker *walker, struct js_runtime *runtime)
{
    *walker =
        (struct js_walker){runtime, js_native_unwinder_create(runtime->target),
                           g_array_sized_new(false, false, sizeof(struct js_frame), 1), nullptr};
}

void js_walker_clear(struct js_walker *walker)
{
    js_native_unwinder_destroy(walker->native);
    g_array_unref(walker->scratch);
    js_target_destroy(walker->sample);
}

static void note_problem(const struct unwind_state *state, const js_error *error)
{
    if (!state->thread->problem)
        state->thread->problem = js_arena_string(&state->runtime->epoch->arena, error->message);
}

static void jump_to_anchor(struct unwind_state *state)
{
    struct js_walk *walk = &state->walk;
    walk->registers.known = 0;
    js_registers_set(&walk->registers, JS_PC, walk->anchor.pc);
    js_registers_set(&walk->registers, JS_SP, walk->anchor.sp);
    if (walk->anchor.fp)
        js_registers_set(&walk->registers, JS_FP, walk->anchor.fp);
    walk->anchor.sp = 0;
    walk->arrival = JS_ANCHORED;
    walk->is_over = false;
    state->follows_gap = true;
}

static struct js_frame new_frame(const struct unwind_state *state)
{
    return (struct js_frame){.kind = JITSCOPE_FRAME_NATIVE,
                             .is_interrupted = state->walk.arrival == JS_INTERRUPTED,
                             .follows_gap = state->follows_gap,
                             .thread = state->thread};
}

static struct js_frame *frames_of(const struct unwind_state *state)
{
    return (struct js_frame *)state->walker->scratch->data;
}

/* The scratch array never shrinks. g_array_append costs a division, which shows in every walk. */
static void add_frame(struct unwind_state *state, const struct js_frame *frame)
{
    GArray *scratch = state->walker->scratch;
    if (state->count == scratch->len)
        g_array_set_size(scratch, 2 * scratch->len + 1);
    frames_of(state)[state->count++] = *frame;
    state->follows_gap = false;
    state->frame_count += frame->site ? frame->site->scope_count : 1;
}

static struct js_frame *last_frame(const struct unwind_state *state)
{
    return &frames_of(state)[state->count - 1];
}

static void step_generated(struct unwind_state *state, js_error **error)
{
    struct js_walk *walk = &state->walk;
    struct js_frame frame = new_frame(state);
    walk->frames = frames_of(state);
    walk->frame_count = state->count;
    state->runtime->frames->step(state->runtime, walk, &frame, error);
    if (frame.code)
        add_frame(state, &frame);
    if (walk->gap && !state->thread->problem)
        state->thread->problem = walk->gap;
    walk->has_java_frame |= frame.site != nullptr;
    if (frame.site)
        walk->may_run_java = true; /* until the frame that entered Java says otherwise */
    /* Once the walk has passed the anchor's frame, resuming from the anchor would repeat frames. */
    if (!frame.is_entry && frame.code && walk->anchor.sp < frame.base)
        walk->anchor.sp = 0;
}

static bool is_at_anchored_code(const struct unwind_state *state)
{
    const struct js_walk *walk = &state->walk;
    g_autoptr(js_error) ignored = nullptr;
    const struct js_code *code =
        state->runtime->code->code_at(state->runtime, walk->anchor.pc, &ignored);
    return code && walk->registers.value[JS_PC] - code->start <= code->end - code->start;
}

/* The native frames of a crashed thread are needed to find the signal that began the crash. */
static bool wants_native_frames(const struct jitscope_thread *thread)
{
    return thread->options & JITSCOPE_NATIVE || thread->final_signal;
}

static void step_native(struct unwind_state *state, js_error **error)
{
    struct js_walker *walker = state->walker;
    struct js_walk *walk = &state->walk;
    struct js_frame frame = new_frame(state);
    js_frame_save_registers(&frame, &walk->registers, &state->runtime->epoch->arena);
    add_frame(state, &frame);
    bool is_wanted = wants_native_frames(state->thread);
    walk->is_over =
        state->is_one_segment || (!is_wanted && (walk->anchor.sp || !walk->may_run_java));
    if (walk->is_over)
        return;
    if (!js_native_step(walker->native, walk, error)) {
        if (!(state->thread->options & JITSCOPE_NATIVE) && (walk->anchor.sp || !walk->may_run_java))
            js_error_clear(error); /* no frame that was asked for is lost */
        walk->is_over = true;
        return;
    }
    last_frame(state)->is_signal = walk->arrival == JS_INTERRUPTED;
    siginfo_t info;
    if (state->thread->final_signal &&
        js_is_fault_frame(state->runtime->target, last_frame(state), &info))
        state->thread->signal = info.si_signo;
    /* The anchor describes its frame better than a return address can. */
    if (walk->anchor.sp && walk->arrival == JS_CALLED_OUT && is_at_anchored_code(state))
        jump_to_anchor(state);
}

static bool has_visited(struct unwind_state *state, uint64_t sp)
{
    if (!state->visited)
        state->visited = g_hash_table_new(nullptr, nullptr);
    for (; state->visited_count < state->count; state->visited_count++)
        g_hash_table_add(state->visited, js_key(frames_of(state)[state->visited_count].sp));
    return g_hash_table_contains(state->visited, js_key(sp));
}

/*
 * Detects a loop in a damaged stack. The stack pointer normally grows, but a signal handler can run
 * on another stack, and a virtual thread's frames can be in the heap.
 */
static void check_progress(struct unwind_state *state, uint64_t old_sp, js_error **error)
{
    constexpr int MAX_STEPS_AT_SAME_SP = 4;
    const struct js_walk *walk = &state->walk;
    uint64_t sp = walk->registers.value[JS_SP];
    if (*error || walk->is_over)
        return;
    bool may_change_stack = walk->arrival == JS_INTERRUPTED || last_frame(state)->is_in_heap;
    bool leads_back =
        sp < old_sp && (may_change_stack ? has_visited(state, sp) : walk->arrival != JS_ANCHORED);
    state->steps_at_same_sp = sp == old_sp ? state->steps_at_same_sp + 1 : 0;
    if (leads_back || state->steps_at_same_sp > MAX_STEPS_AT_SAME_SP)
        js_corrupt(error,
                   "the stack is damaged: the frame at 0x%" PRIx64 " leads back to 0x%" PRIx64,
                   old_sp, sp);
}

static void check_size(struct unwind_state *state, js_error **error)
{
    if (state->frame_count >= JS_MAX_FRAMES)
        js_corrupt(error, "the stack has more than %d frames", JS_MAX_FRAMES);
    else if (state->saved_frames + state->frame_count >= JS_MAX_FRAMES_IN_ALL)
        js_corrupt(error, "the stacks have more than %d frames in all", JS_MAX_FRAMES_IN_ALL);
    else
        return;
    state->walk.anchor.sp = 0;
}

/* The thread has run on, so its stack beyond the copy in the sample cannot be trusted. */
static void check_within_sample(struct unwind_state *state, js_error **error)
{
    const struct js_span *stack = state->sampled_span;
    uint64_t sp = state->walk.registers.value[JS_SP];
    bool is_in_heap = state->walk.has_reached_heap && sp >= state->runtime->heap_start &&
                      sp < state->runtime->heap_end;
    if (!state->walk.is_over && !is_in_heap && sp - stack->start > stack->size)
        js_fail(error, JITSCOPE_ERROR_UNREADABLE, "the stack goes on past the sample");
}

static void unwind_frames(struct unwind_state *state)
{
    struct js_walk *walk = &state->walk;
    while (!walk->is_over) {
        g_autoptr(js_error) error = nullptr;
        uint64_t pc = walk->registers.value[JS_PC];
        uint64_t sp = walk->registers.value[JS_SP];
        if (state->runtime->code->owns(state->runtime, pc))
            step_generated(state, &error);
        else if (walk->arrival == JS_ANCHORED)
            js_corrupt(&error, "the thread's last Java frame is not in generated code");
        else
            step_native(state, &error);
        check_progress(state, sp, &error);
        check_size(state, &error);
        if (state->sampled_span)
            check_within_sample(state, &error);
        if (state->is_last && !error && !state->failure &&
            state->is_last(last_frame(state), state->context))
            break;
        if (error && !state->failure) {
            state->failure = error->code;
            state->failed_pc = pc;
            state->failed_sp = MAX(sp, walk->registers.value[JS_SP]);
        }
        if (error && !state->thread->sample)
            note_problem(state, error);
        walk->is_over |= error != nullptr;
        if (walk->is_over && walk->anchor.sp && !state->is_one_segment)
            jump_to_anchor(state);
    }
    g_clear_pointer(&state->visited, g_hash_table_unref);
}

static void begin_at_top(struct unwind_state *state)
{
    struct js_target *target = state->runtime->target;
    const struct jitscope_thread *thread = state->thread;
    struct js_walk *walk = &state->walk;
    g_autoptr(js_error) error = nullptr;
    walk->anchor = thread->anchor;
    bool needs_registers =
        wants_native_frames(thread) ||
        (!thread->has_last_java_frame && (thread->may_run_java || thread->anchor.sp));
    if (thread->is_virtual) {
        state->runtime->threads->begin_virtual(state->runtime, walk, &error);
        walk->is_over |= error != nullptr;
    } else if (!needs_registers || !thread->tid ||
               !target->ops->registers(target, thread->tid, &walk->registers, &error)) {
        walk->is_over = true;
        if (walk->anchor.sp)
            jump_to_anchor(state);
    }
    if (error)
        note_problem(state, error);
}

static struct unwind_state unwind_init(struct js_walker *walker, struct jitscope_thread *thread)
{
    return (struct unwind_state){
        .walker = walker,
        .runtime = walker->runtime,
        .thread = thread,
        .saved_frames = js_saved_frame_count(walker->runtime->epoch),
        .walk = {.thread = thread,
                 .arrival = JS_INTERRUPTED,
                 .may_run_java = thread->may_run_java,
                 .wants_native = thread->options & JS_FOR_DEBUGGER},
    };
}

void js_walk_thread(struct js_walker *walker, struct jitscope_thread *thread)
{
    if (thread->is_walked)
        return;
    struct unwind_state state = unwind_init(walker, thread);
    begin_at_top(&state);
    unwind_frames(&state);
    js_stack_trace_save(walker->runtime->epoch, thread, frames_of(&state), state.count);
}

static bool is_below_java_frame(const struct js_frame *, void *context)
{
    const struct unwind_state *state = context;
    return state->count > 1 && last_frame(state)[-1].site;
}

const struct js_frame *js_walk_top(struct js_walker *walker, struct jitscope_thread *thread)
{
    struct unwind_state state = unwind_init(walker, thread);
    state.is_last = is_below_java_frame;
    state.context = &state;
    begin_at_top(&state);
    unwind_frames(&state);
    return is_below_java_frame(nullptr, &state) ? last_frame(&state) - 1 : nullptr;
}

void js_walk_segment(struct js_walker *walker, struct jitscope_thread *thread,
                     const struct js_registers *registers, enum js_arrival arrival)
{
    struct unwind_state state = unwind_init(walker, thread);
    state.is_one_segment = true;
    state.walk.registers = *registers;
    state.walk.arrival = arrival;
    unwind_frames(&state);
    js_stack_trace_save(walker->runtime->epoch, thread, frames_of(&state), state.count);
}

struct js_sample_walk js_walk_sample(struct js_walker *walker, const struct js_sample_start *start,
                                     js_frame_test *is_last, void *context)
{
    constexpr int LARGE_FRAME = 16 << 10;
    if (!walker->sample)
        walker->sample = js_sample_target_create(walker->runtime->target);
    js_sample_target_set(walker->sample, start->stack, start->is_cut);
    struct jitscope_thread thread = {.options = JITSCOPE_NATIVE,
                                     .sample = walker->sample,
                                     .is_stale = start->is_stale,
                                     .handle = start->handle,
                                     .object = start->object,
                                     .is_virtual = start->object,
                                     .anchor = start->anchor};
    struct unwind_state state = unwind_init(walker, &thread);
    state.is_last = is_last;
    state.context = context;
    state.sampled_span = &start->stack;
    for (js_register_set left = start->known; left; left &= left - 1) {
        int number = __builtin_ctzg(left);
        js_registers_set(&state.walk.registers, number, start->registers[number]);
    }
    if (!start->registers)
        begin_at_top(&state);
    /* Without registers, a sample's walk can fail to begin only in a virtual thread's heap frames.
     */
    if (thread.problem)
        state.failure = JITSCOPE_ERROR_UNSUPPORTED;
    unwind_frames(&state);
    return (struct js_sample_walk){frames_of(&state),
                                   state.count,
                                   state.failure,
                                   state.failed_pc,
                                   state.walk.return_barrier,
                                   state.failed_sp + LARGE_FRAME >
                                       start->stack.start + start->stack.size,
                                   state.walk.has_yielded};
}
