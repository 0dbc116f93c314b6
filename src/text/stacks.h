/* Formats `jitscope stack` as text or JSON. Only locals and expressions need a paused target. */
#pragma once

#include "text/printed.h"

struct js_stacks {
    struct js_runtime *runtime;
    unsigned options;
    const GPtrArray *threads; /* jitscope_threads, already identified */
    /* Called before thread INDEX is written, to walk it and find its locks. It may flush OUT. */
    void (*prepare)(const struct js_stacks *stacks, guint index, GString *out);
    const struct js_crash *crash; /* or nullptr */
    struct js_printed *printed;   /* from js_parse_printed(), or nullptr */
};

constexpr size_t JS_MAX_CRASH_FRAMES = 24;

/*
 * Returns the index of the crash frame to show after INDEX. A stack overflow has thousands of
 * frames, so only the two ends of a long stack are shown.
 */
static inline size_t js_next_crash_frame(const struct js_crash *crash, size_t index)
{
    constexpr size_t HALF = JS_MAX_CRASH_FRAMES / 2;
    bool skips = index + 1 == HALF && crash->frame_count > JS_MAX_CRASH_FRAMES;
    return skips ? crash->frame_count - HALF : index + 1;
}

void js_append_stacks_text(GString *out, const struct js_stacks *stacks);
void js_append_stacks_json(GString *out, const struct js_stacks *stacks);

/* A thread at the place of a watch. Only its first frame shows locals or expressions. */
struct js_hit_report {
    const struct jitscope_thread *thread;
    gint64 time; /* as g_get_real_time() gives it */
    size_t frame_count;
};

/* Of STACKS, these two use only the runtime, the options and the expressions. */
void js_append_hit_text(GString *out, const struct js_stacks *stacks,
                        const struct js_hit_report *hit);
void js_append_hit_json(GString *out, const struct js_stacks *stacks,
                        const struct js_hit_report *hit);

static inline const char *js_wait_name(enum js_wait wait)
{
    static const char *const names[] = {[JS_WAITING_TO_LOCK] = "waiting to lock",
                                        [JS_WAITING_ON] = "waiting on",
                                        [JS_PARKED_FOR] = "parked for",
                                        [JS_WAITING_FOR_CLASS] = "waiting for initialization of"};
    return names[wait];
}

static inline const char *js_lock_state_name(const struct js_lock *lock)
{
    static const char *const names[] = {[JS_HELD] = "locked",
                                        [JS_BEING_TAKEN] = "waiting to lock",
                                        [JS_RELEASED_TO_WAIT] = "released"};
    return names[lock->state];
}

static inline const char *js_frame_kind_name(enum jitscope_frame_kind kind)
{
    static const char *const names[] = {[JITSCOPE_FRAME_COMPILED] = "compiled",
                                        [JITSCOPE_FRAME_INTERPRETED] = "interpreted",
                                        [JITSCOPE_FRAME_STUB] = "stub",
                                        [JITSCOPE_FRAME_NATIVE] = "native"};
    return names[kind];
}

static inline bool js_is_deoptimized(const struct js_frame *frame)
{
    return frame->is_pc_ambiguous && frame->kind == JITSCOPE_FRAME_COMPILED;
}

/* Returns the name without its "SIG" prefix. */
static inline const char *js_signal_name(int number)
{
    const char *name = sigabbrev_np(number);
    return name ? name : "RT";
}
