#include "walk/sleepers.h"

#include "target/proc.h"
#include "target/schedstat.h"
#include "target/syscall.h"
#include "walk/threads.h"

constexpr int FEWEST_SLEEPERS = 32;

struct sleeper {
    struct jitscope_thread *thread;
    uint64_t schedstat;
    bool was_listed;
};

struct js_sleepers {
    struct js_target *target;
    GArray *all;
    GHashTable *by_tid; /* those that still count */
    gint64 counted_at;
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

/* The first call records the counts, and later ones compare them. */
static void check_schedstats(js_sleepers *sleepers)
{
    guint count = sleepers->all->len;
    g_autofree int *tids = g_new(int, count);
    g_autofree uint64_t *now = g_new(uint64_t, count);
    for (guint i = 0; i < count; i++)
        tids[i] = sleeper_at(sleepers, i)->thread->tid;
    /* A thread that has kept its CPU since the first call shows it only after a tick. */
    bool may_be_running = sleepers->counted_at && !js_has_ticked_since(sleepers->counted_at);
    for (guint i = 0; may_be_running && i < count; i++) {
        struct js_syscall call;
        if (!js_read_syscall(tids[i], &call))
            give_up(sleepers, sleeper_at(sleepers, i));
    }
    js_read_schedstats(sleepers->target->pid, tids, now, count);
    for (guint i = 0; i < count; i++) {
        struct sleeper *sleeper = sleeper_at(sleepers, i);
        if (!now[i] || (sleepers->counted_at && now[i] != sleeper->schedstat))
            give_up(sleepers, sleeper);
        sleeper->schedstat = now[i];
    }
    if (!sleepers->counted_at)
        sleepers->counted_at = g_get_monotonic_time();
}

static GPtrArray *list_asleep(struct js_runtime *runtime)
{
    struct js_target *target = runtime->target;
    g_autoptr(js_error) ignored = nullptr;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    /* Only its registers tell by which number we know a thread in another pid namespace. */
    if (!target->ops->pause || !js_proc_shares_our_ids(target->pid) ||
        !runtime->ops->threads(runtime, threads, &ignored))
        return nullptr;
    GPtrArray *asleep = g_ptr_array_new();
    for (guint i = 0; i < threads->len; i++) {
        if (((const struct jitscope_thread *)threads->pdata[i])->is_asleep)
            g_ptr_array_add(asleep, threads->pdata[i]);
    }
    return asleep;
}

GHashTable *js_waiting_tids(struct js_runtime *runtime)
{
    g_autoptr(GPtrArray) asleep = list_asleep(runtime);
    GHashTable *tids = asleep ? g_hash_table_new(nullptr, nullptr) : nullptr;
    for (guint i = 0; asleep && i < asleep->len; i++)
        g_hash_table_add(tids, js_key(((const struct jitscope_thread *)asleep->pdata[i])->tid));
    return tids;
}

js_sleepers *js_sleepers_find(struct js_runtime *runtime)
{
    g_autoptr(GPtrArray) asleep = list_asleep(runtime);
    if (!asleep || asleep->len < FEWEST_SLEEPERS)
        return nullptr;
    js_sleepers *sleepers = g_new0(js_sleepers, 1);
    sleepers->target = runtime->target;
    sleepers->all = g_array_new(false, true, sizeof(struct sleeper));
    sleepers->by_tid = g_hash_table_new(nullptr, nullptr);
    g_array_set_size(sleepers->all, asleep->len);
    for (guint i = 0; i < asleep->len; i++) {
        struct sleeper *sleeper = sleeper_at(sleepers, i);
        sleeper->thread = asleep->pdata[i];
        g_hash_table_insert(sleepers->by_tid, js_key(sleeper->thread->tid), sleeper);
    }
    /* Before any code is read: all that is on these stacks stays alive from here on. */
    check_schedstats(sleepers);
    return sleepers;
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
            fetched = js_prefetch_stacks(sleepers->target, threads, i);
        }
        struct sleeper *sleeper = sleeper_at(sleepers, i);
        sleeper->thread->options = options;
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
    check_schedstats(sleepers);
    return !sleepers->has_lost_one;
}
