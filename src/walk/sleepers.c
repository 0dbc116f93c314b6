#include "walk/sleepers.h"

#include "target/proc.h"
#include "walk/threads.h"

/*
 * A waiting thread's native frames lie just below its anchor. They change as soon as it goes on,
 * and they differ for each wait, since glibc keeps the waiter's sequence number there.
 */
enum { WAIT_FRAMES_SIZE = 2048 };
constexpr int FEWEST_SLEEPERS = 32;
constexpr int WAITS_IN_BATCH = 128;

struct sleeper {
    struct jitscope_thread *thread;
    uint64_t wait; /* a hash of those frames */
    bool was_listed;
};

struct js_sleepers {
    struct js_target *target;
    GArray *all;
    GHashTable *by_tid; /* those that still count */
    bool has_lost_one;
};

static struct sleeper *sleeper_at(const js_sleepers *sleepers, guint index)
{
    return &g_array_index(sleepers->all, struct sleeper, index);
}

static bool counts(const js_sleepers *sleepers, const struct sleeper *sleeper)
{
    return g_hash_table_lookup(sleepers->by_tid, js_key(sleeper->thread->tid)) == sleeper;
}

static void give_up(js_sleepers *sleepers, const struct sleeper *sleeper)
{
    sleepers->has_lost_one |= g_hash_table_remove(sleepers->by_tid, js_key(sleeper->thread->tid));
}

static uint64_t wait_frames(const struct sleeper *sleeper)
{
    return sleeper->thread->anchor.sp - WAIT_FRAMES_SIZE;
}

/* The first look records the wait, and later ones compare it. */
static void check_wait(js_sleepers *sleepers, struct sleeper *sleeper)
{
    g_autoptr(js_error) error = nullptr;
    uint64_t wait =
        js_read_hash(sleepers->target, wait_frames(sleeper), WAIT_FRAMES_SIZE, &error) | 1;
    if (error || (sleeper->wait && wait != sleeper->wait))
        give_up(sleepers, sleeper);
    sleeper->wait = wait;
}

static void check_waits(js_sleepers *sleepers)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct js_range));
    for (guint first = 0; first < sleepers->all->len; first += WAITS_IN_BATCH) {
        guint end = MIN(first + WAITS_IN_BATCH, sleepers->all->len);
        g_array_set_size(ranges, 0);
        for (guint i = first; i < end; i++)
            js_want(ranges, wait_frames(sleeper_at(sleepers, i)), WAIT_FRAMES_SIZE);
        js_target_drop_pages(sleepers->target);
        js_prefetch(sleepers->target, ranges);
        for (guint i = first; i < end; i++)
            check_wait(sleepers, sleeper_at(sleepers, i));
    }
}

js_sleepers *js_sleepers_find(struct js_runtime *runtime)
{
    struct js_target *target = runtime->target;
    g_autoptr(js_error) ignored = nullptr;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    /* Only its registers tell by which number we know a thread in another pid namespace. */
    if (!target->ops->pause || !js_proc_shares_our_ids(target->pid) ||
        !runtime->ops->threads(runtime, threads, &ignored))
        return nullptr;

    g_autoptr(js_sleepers) sleepers = g_new0(js_sleepers, 1);
    sleepers->target = target;
    sleepers->all = g_array_new(false, false, sizeof(struct sleeper));
    sleepers->by_tid = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < threads->len; i++) {
        struct sleeper sleeper = {.thread = threads->pdata[i]};
        if (sleeper.thread->is_asleep)
            g_array_append_val(sleepers->all, sleeper);
    }
    if (sleepers->all->len < FEWEST_SLEEPERS)
        return nullptr;
    for (guint i = 0; i < sleepers->all->len; i++) {
        struct sleeper *sleeper = sleeper_at(sleepers, i);
        g_hash_table_insert(sleepers->by_tid, js_key(sleeper->thread->tid), sleeper);
    }
    /* Before any code is read: all that is on these stacks stays alive from here on. */
    check_waits(sleepers);
    return g_steal_pointer(&sleepers);
}

void js_sleepers_free(js_sleepers *sleepers)
{
    g_array_unref(sleepers->all);
    g_hash_table_unref(sleepers->by_tid);
    g_free(sleepers);
}

void js_sleepers_walk(js_sleepers *sleepers, struct js_walker *walker, unsigned options)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_sized_new(sleepers->all->len);
    for (guint i = 0; i < sleepers->all->len; i++)
        g_ptr_array_add(threads, sleeper_at(sleepers, i)->thread);
    for (guint i = 0, fetched = 0; i < threads->len; i++) {
        if (i == fetched) {
            js_target_drop_pages(sleepers->target);
            fetched = js_prefetch_stacks(sleepers->target, threads, i, WAIT_FRAMES_SIZE);
        }
        struct sleeper *sleeper = sleeper_at(sleepers, i);
        sleeper->thread->options = options;
        check_wait(sleepers, sleeper);
        if (counts(sleepers, sleeper))
            js_walk_thread(walker, sleeper->thread);
    }
}

GHashTable *js_sleepers_tids(const js_sleepers *sleepers)
{
    return sleepers->by_tid;
}

/* A collection may have moved the objects that its registers point to. */
static void reread_registers(struct js_target *target, const struct js_frame *frame,
                             js_error **error)
{
    for (int i = 0; i < __builtin_popcountg(frame->known); i++) {
        struct js_saved_register *saved = &frame->registers[i];
        if (saved->saved_at)
            saved->value = js_read_word(target, saved->saved_at, error);
    }
}

static void hand_over(struct js_target *target, const struct jitscope_thread *early,
                      struct jitscope_thread *thread)
{
    g_autoptr(js_error) error = nullptr;
    const struct js_walked_stack *stack = &early->walked;
    if (!early->is_walked || early->problem || stack->rests_on_heap)
        return;
    for (size_t i = 0; stack->may_hold_monitors && i < stack->machine_frame_count; i++) {
        struct js_frame *frame = (struct js_frame *)&stack->machine_frames[i];
        frame->thread = thread;
        reread_registers(target, frame, &error);
    }
    thread->is_walked = !error;
    thread->walked = *stack;
}

void js_sleepers_hand_over(js_sleepers *sleepers, const GPtrArray *threads)
{
    sleepers->has_lost_one = false;
    for (guint i = 0; i < threads->len; i++) {
        struct jitscope_thread *thread = threads->pdata[i];
        struct sleeper *sleeper = g_hash_table_lookup(sleepers->by_tid, js_key(thread->tid));
        if (sleeper && thread->is_asleep &&
            memcmp(&thread->anchor, &sleeper->thread->anchor, sizeof thread->anchor) == 0) {
            sleeper->was_listed = true;
            hand_over(sleepers->target, sleeper->thread, thread);
        }
    }
    for (guint i = 0; i < sleepers->all->len; i++) {
        if (!sleeper_at(sleepers, i)->was_listed)
            give_up(sleepers, sleeper_at(sleepers, i));
        sleeper_at(sleepers, i)->was_listed = false;
    }
}

bool js_sleepers_slept_on(js_sleepers *sleepers)
{
    check_waits(sleepers);
    return !sleepers->has_lost_one;
}
