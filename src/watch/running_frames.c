#include "watch/running_frames.h"

#include "hotspot/code_cache.h"
#include "hotspot/site.h"
#include "hotspot/steering.h"
#include "hotspot/virtual_threads.h"
#include "threads/thread_list.h"
#include "watch/copies.h"
#include "watch/paths.h"

static const char unexamined[] = "it could not be examined";
static const char in_virtual_thread[] = "it is in a virtual thread";

/* A compiled frame whose callee has not returned yet. */
struct suspended {
    uint64_t pc, sp;
    uint64_t identity; /* of its code */
    uint64_t handler;  /* where an exception enters that code; 0 if that is outside it */
    bool may_catch;
    bool shares_pc; /* a jump can lead to PC too, with the variables in other places */
};

struct js_running_frames {
    GArray *suspended;   /* innermost first */
    uint64_t awaited[2]; /* polls or calls that the top frame may come to, or 0 */
    unsigned tries;
    bool is_virtual; /* the frames may leave this thread, and its traps */
    const char *problem;

    /* The Methods that are interpreted above the suspended frames, or were since EXAMINED_AT. */
    GHashTable *interpreted;
    gint64 examined_at; /* 0 if that set is not known */
};

struct js_running_frames *js_running_frames_create(void)
{
    struct js_running_frames *frames = g_new0(struct js_running_frames, 1);
    frames->suspended = g_array_new(false, false, sizeof(struct suspended));
    frames->interpreted = g_hash_table_new(nullptr, nullptr);
    return frames;
}

void js_running_frames_free(struct js_running_frames *frames)
{
    g_array_unref(frames->suspended);
    g_hash_table_unref(frames->interpreted);
    g_free(frames);
}

void js_running_frames_reset(struct js_running_frames *frames, bool is_settled)
{
    g_array_set_size(frames->suspended, 0);
    memset(frames->awaited, 0, sizeof frames->awaited);
    g_hash_table_remove_all(frames->interpreted);
    frames->examined_at = 0;
    frames->problem = is_settled ? nullptr : unexamined;
}

const char *js_running_frames_problem(const struct js_running_frames *frames)
{
    return frames->problem;
}

void js_running_frames_give_up(struct js_running_frames *frames)
{
    memset(frames->awaited, 0, sizeof frames->awaited);
    frames->problem = nullptr;
}

bool js_running_frames_await_return(const struct js_running_frames *frames)
{
    return frames->suspended->len;
}

bool js_running_frames_rule_out_osr(const struct js_running_frames *frames, uint64_t method,
                                    gint64 trapped_since)
{
    return frames->suspended->len && frames->examined_at > trapped_since &&
           !g_hash_table_contains(frames->interpreted, js_key(method));
}

void js_running_frames_note_call(struct js_running_frames *frames, uint64_t method)
{
    if (frames->examined_at)
        g_hash_table_add(frames->interpreted, js_key(method));
}

static const struct suspended *suspended_at(const struct js_running_frames *frames, guint index)
{
    return &g_array_index(frames->suspended, struct suspended, index);
}

static void say_missed(const struct js_coverage *coverage, const struct hs_code *code,
                       const char *reason)
{
    js_say_gap(coverage->messages, "hits in a running call of %s may be missed: %s",
               code->model.name, reason);
}

/* The VM revokes the biases of a frame's locks before it deoptimizes the frame. We cannot. */
static bool may_deoptimize(const struct js_coverage *coverage, const struct hs_code *code,
                           const struct js_site *site)
{
    bool may_hold_bias = coverage->vm->flags.biased_locking && site->may_hold_monitors;
    if (may_hold_bias)
        say_missed(coverage, code, "it holds a lock that may be biased");
    return !may_hold_bias;
}

static void deoptimize(const struct js_coverage *coverage, const struct hs_code *code,
                       struct js_registers *registers)
{
    g_autoptr(js_error) error = nullptr;
    if (!hs_deoptimize_frame(coverage->vm, code, registers, &error))
        say_missed(coverage, code, error->message);
}

static bool may_catch(struct hs_vm *vm, const struct js_site *site)
{
    g_autoptr(js_error) error = nullptr;
    for (size_t i = 0; i < site->scope_count; i++) {
        struct hs_method *method = (struct hs_method *)site->scopes[i].method;
        if (!hs_method_load_body(vm, method, &error) ||
            js_may_catch(&method->model, site->scopes[i].position.bci))
            return true;
    }
    return false;
}

static void await_return(struct js_running_frames *frames, const struct js_coverage *coverage,
                         const struct js_frame *frame, uint64_t pc)
{
    const struct hs_code *code = (const struct hs_code *)frame->code;
    struct suspended suspended = {
        .pc = pc,
        .sp = frame->sp,
        .identity = code->identity,
        .handler = code->exception_handler < code->model.end ? code->exception_handler : 0,
        .may_catch = may_catch(coverage->vm, frame->site),
        .shares_pc = !hs_is_reached_only_by_return(coverage->vm, pc),
    };
    if (frames->is_virtual)
        say_missed(coverage, code, in_virtual_thread);
    if (frame->is_in_heap)
        return;
    if (suspended.shares_pc && !suspended.handler)
        say_missed(coverage, code, "a return to it cannot be told from a jump");
    else if (may_deoptimize(coverage, code, frame->site))
        g_array_append_val(frames->suspended, suspended);
}

/* There are more safepoints than registers, so each try takes the next few, the polls first. */
static void await_safepoint(struct js_running_frames *frames, const GArray *uses)
{
    g_autoptr(GArray) pcs = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < uses->len; i++) {
        const struct js_use *use = &g_array_index(uses, struct js_use, i);
        g_array_insert_val(pcs, use->kind == JS_POLL ? 0 : pcs->len, use->pc);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(frames->awaited) && pcs->len; i++)
        frames->awaited[i] = g_array_index(pcs, uint64_t, frames->tries++ % pcs->len);
    frames->problem = "its compiled code has not come to a poll or a call";
}

/* TRAPPED is nullptr unless the frame is stopped by a trap, with those registers. */
static void cover_frame(struct js_running_frames *frames, struct js_coverage *coverage,
                        const struct js_frame *frame, struct js_registers *trapped)
{
    const struct hs_code *code = (const struct hs_code *)frame->code;
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct js_use));
    js_list_polls_and_calls(coverage->vm, code, uses, &error);
    uint64_t call_size = coverage->vm->cpu->direct_call_size;
    uint64_t call = frame->is_interrupted ? frame->pc : frame->pc - call_size;
    for (guint i = 0; i < uses->len && !frame->site->no_variables; i++) {
        const struct js_use *use = &g_array_index(uses, struct js_use, i);
        if (use->kind != JS_POLL && use->pc == call) {
            await_return(frames, coverage, frame, call + call_size);
            return;
        }
        if (use->kind == JS_POLL && use->pc == frame->pc && trapped) {
            if (may_deoptimize(coverage, code, frame->site))
                deoptimize(coverage, code, trapped);
            return;
        }
    }
    if (!frame->is_interrupted && !frame->site->no_variables && frame->site->scopes->is_locking &&
        JS_DECODE(coverage->vm->target, follows_call, frame->pc))
        await_return(frames, coverage, frame, frame->pc);
    else
        await_safepoint(frames, uses);
}

static bool hides_points(struct js_coverage *coverage, const struct js_frame *frame)
{
    const struct hs_code *code = (const struct hs_code *)frame->code;
    return frame->site && code->kind == HS_COMPILED && !frame->is_pc_ambiguous &&
           js_compilations_hide_points(&coverage->compilations, code);
}

void js_check_unmounted_frames(struct js_coverage *coverage)
{
    if (!hs_may_have_virtual_threads(&coverage->vm->runtime))
        return;
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    js_runtime_threads(&coverage->vm->runtime, threads, &error);
    guint platform_count = threads->len;
    js_runtime_virtual_threads(&coverage->vm->runtime, threads, &error);
    for (guint i = platform_count; i < threads->len; i++) {
        struct jitscope_thread *thread = threads->pdata[i];
        js_walk_thread(coverage->walker, thread);
        for (size_t j = 0; j < thread->walked.machine_frame_count; j++) {
            const struct js_frame *frame = &thread->walked.machine_frames[j];
            if (hides_points(coverage, frame))
                say_missed(coverage, (const struct hs_code *)frame->code, in_virtual_thread);
        }
    }
    coverage->has_run_compiled |= threads->len > platform_count;
    if (error)
        js_say_gap(coverage->messages,
                   "hits in the running calls of virtual threads may be missed: %s",
                   error->message);
}

static void cover_frames(struct js_running_frames *frames, struct js_coverage *coverage,
                         const struct js_frame *first, size_t count, struct js_registers *trapped)
{
    for (const struct js_frame *frame = first; frame < first + count; frame++) {
        if (hides_points(coverage, frame)) {
            coverage->has_run_compiled = true;
            cover_frame(frames, coverage, frame, frame->is_interrupted ? trapped : nullptr);
        }
        for (size_t i = 0; frame->site && i < frame->site->scope_count; i++) {
            uint64_t method = ((const struct hs_method *)frame->site->scopes[i].method)->address;
            coverage->has_run_compiled |= js_points_are_in_method(&coverage->points, method);
            /* Compiled code can be deoptimized at any time. */
            if (!frames->suspended->len)
                js_running_frames_note_call(frames, method);
        }
    }
}

/* Covers the frames that only REGISTERS lead to. Returns an anchor for the others, if it has one.
 */
static struct js_anchor cover_top(struct js_running_frames *frames, struct js_coverage *coverage,
                                  struct js_registers *registers, bool is_trapped)
{
    struct jitscope_thread top = {.may_run_java = true};
    js_walk_segment(coverage->walker, &top, registers, JS_INTERRUPTED);
    for (size_t i = 0; i < top.walked.machine_frame_count; i++) {
        const struct js_frame *frame = &top.walked.machine_frames[i];
        if (frame->is_interrupted || !(frame->site || frame->is_entry))
            continue;
        struct js_saved_register fp = {};
        js_frame_register(frame, JS_FP, &fp);
        cover_frames(frames, coverage, top.walked.machine_frames, i,
                     is_trapped ? registers : nullptr);
        return (struct js_anchor){frame->sp, frame->pc, fp.value};
    }
    return (struct js_anchor){};
}

void js_running_frames_examine(struct js_running_frames *frames, struct js_coverage *coverage,
                               struct jitscope_thread *thread, struct js_registers *registers,
                               bool is_trapped)
{
    js_running_frames_reset(frames, true);
    frames->examined_at = g_get_monotonic_time();
    js_identify_thread(&coverage->vm->runtime, thread);
    frames->is_virtual = thread->mounted;
    if (!thread->has_last_java_frame && (thread->may_run_java || thread->anchor.sp)) {
        thread->anchor =
            registers ? cover_top(frames, coverage, registers, is_trapped) : (struct js_anchor){};
        thread->has_last_java_frame = true;
        if (!thread->anchor.sp) {
            frames->problem = unexamined;
            return;
        }
    }
    js_walk_thread(coverage->walker, thread);
    cover_frames(frames, coverage, thread->walked.machine_frames,
                 thread->walked.machine_frame_count, nullptr);
    if (thread->problem)
        frames->problem = unexamined;
}

void js_running_frames_trap(struct js_running_frames *frames, struct js_planner *planner)
{
    for (guint i = 0; i < frames->suspended->len; i++) {
        const struct suspended *frame = suspended_at(frames, i);
        /* Where a jump can pass for the return, neither that nor an exception may go unseen. */
        if ((frame->shares_pc && !js_plan_offer(planner, js_trap_at(frame->handler))) ||
            !js_plan_offer(planner, js_trap_at(frame->pc))) {
            g_array_set_size(frames->suspended, i);
            frames->problem = "the processor's debug registers are all in use";
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(frames->awaited) && frames->awaited[i]; i++)
        js_plan_offer(planner, js_trap_at(frames->awaited[i]));
}

void js_running_frames_trap_extras(const struct js_running_frames *frames,
                                   struct js_planner *planner)
{
    for (guint i = 0; i < frames->suspended->len; i++) {
        if (suspended_at(frames, i)->may_catch && suspended_at(frames, i)->handler)
            js_plan_offer(planner, js_trap_at(suspended_at(frames, i)->handler));
    }
}

bool js_running_frames_react(struct js_running_frames *frames, struct js_coverage *coverage,
                             struct js_registers *registers)
{
    uint64_t pc = registers->value[JS_PC];
    for (guint i = 0; i < frames->suspended->len; i++) {
        struct suspended frame = *suspended_at(frames, i);
        if (frame.sp != registers->value[JS_SP] || (pc != frame.pc && pc != frame.handler))
            continue;
        g_autoptr(js_error) error = nullptr;
        const struct hs_code *code = hs_code_at(coverage->vm, pc, &error);
        g_array_remove_range(frames->suspended, 0, i + 1);
        frames->examined_at = 0;
        if (!code || code->identity != frame.identity) {
            frames->problem = unexamined;
        } else if (pc == frame.pc) {
            deoptimize(coverage, code, registers);
        } else if (frame.may_catch) {
            say_missed(coverage, code, "it has caught an exception in compiled code");
            frames->problem = unexamined;
        }
        return true;
    }
    return false;
}
