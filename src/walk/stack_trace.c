#include "walk/stack_trace.h"

static guint hash_stack(gconstpointer data)
{
    const struct js_stack_trace *stack = data;
    guint hash = 0;
    for (size_t i = 0; i < stack->machine_frame_count; i++) {
        const struct js_frame *frame = &stack->machine_frames[i];
        hash = hash * 31 + (guint)(frame->pc ^ (uintptr_t)frame->site);
    }
    return hash;
}

static gboolean have_same_frames(gconstpointer left, gconstpointer right)
{
    const struct js_stack_trace *one = left;
    const struct js_stack_trace *other = right;
    if (one->machine_frame_count != other->machine_frame_count)
        return false;
    for (size_t i = 0; i < one->machine_frame_count; i++) {
        const struct js_frame *a = &one->machine_frames[i];
        const struct js_frame *b = &other->machine_frames[i];
        if (a->pc != b->pc || a->site != b->site || a->kind != b->kind ||
            a->is_interrupted != b->is_interrupted || a->is_pc_ambiguous != b->is_pc_ambiguous)
            return false;
    }
    return true;
}

struct saved_traces {
    GHashTable *shareable; /* a set of js_stack_traces */
    size_t frame_count;
};

static void init_saved(void *saved)
{
    ((struct saved_traces *)saved)->shareable = g_hash_table_new(hash_stack, have_same_frames);
}

static void clear_saved(void *saved)
{
    g_hash_table_unref(((struct saved_traces *)saved)->shareable);
}

static struct saved_traces *saved_traces(struct js_epoch *epoch)
{
    static const struct js_cache_type type = {sizeof(struct saved_traces), init_saved, clear_saved};
    return js_epoch_cache(epoch, &type);
}

size_t js_saved_frame_count(struct js_epoch *epoch)
{
    return saved_traces(epoch)->frame_count;
}

static size_t visible_frame_count(const struct jitscope_thread *thread,
                                  const struct js_frame *frame)
{
    if (frame->site)
        return frame->site->scope_count;
    return thread->options & JITSCOPE_NATIVE ? 1 : 0;
}

static void list_frames(struct jitscope_thread *thread, struct js_arena *arena)
{
    struct js_stack_trace *stack = &thread->walked;
    struct jitscope_frame *next = js_arena_reserve(arena, stack->frame_count * sizeof *next);
    stack->frames = next;
    for (size_t i = 0; i < stack->machine_frame_count; i++) {
        const struct js_frame *frame = &stack->machine_frames[i];
        for (size_t scope = 0; scope < visible_frame_count(thread, frame); scope++)
            *next++ = (struct jitscope_frame){frame, scope};
    }
}

void js_stack_trace_save(struct js_epoch *epoch, struct jitscope_thread *thread,
                         const struct js_frame *frames, size_t count)
{
    struct saved_traces *saved = saved_traces(epoch);
    struct js_stack_trace *stack = &thread->walked;
    thread->is_walked = true;
    *stack = (struct js_stack_trace){.machine_frames = frames, .machine_frame_count = count};
    for (size_t i = 0; i < count; i++) {
        const struct js_frame *frame = &stack->machine_frames[i];
        stack->frame_count += visible_frame_count(thread, frame);
        stack->may_hold_monitors |= js_frame_may_hold_monitors(frame);
        stack->depends_on_heap |= frame->depends_on_heap;
    }
    saved->frame_count += MAX(stack->frame_count, count);
    bool may_share = thread->options & JS_NAMES_ONLY && !stack->may_hold_monitors;
    const struct js_stack_trace *same =
        may_share ? g_hash_table_lookup(saved->shareable, stack) : nullptr;
    if (same && same->frame_count == stack->frame_count) {
        stack->machine_frames = same->machine_frames;
        stack->frames = same->frames;
        stack->is_shared = true;
        return;
    }
    stack->machine_frames = js_arena_copy(&epoch->arena, frames, count * sizeof *frames);
    list_frames(thread, &epoch->arena);
    if (may_share)
        g_hash_table_add(saved->shareable, stack);
}
