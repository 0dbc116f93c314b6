#include "sample/live_stacks.h"

#include "target/proc.h"

constexpr size_t MAX_STACK_SIZE = 8 << 20;
constexpr size_t LINK_SIZE = 2 * (size_t)JS_WORD; /* a return address and a saved frame pointer */

struct live_thread {
    uint64_t handle;
    struct js_range stack;
};

void js_live_stacks_init(struct js_live_stacks *stacks, struct js_runtime *runtime)
{
    *stacks = (struct js_live_stacks){runtime, runtime->target, .sightings = js_sightings_create()};
    g_mutex_init(&stacks->mutex);
    memcpy(stacks->code, runtime->code_ranges, sizeof stacks->code);
    if (runtime->threads)
        runtime->threads->describe_sampling(runtime, &stacks->sampling);
    js_unloading_init(&stacks->unloading, stacks->target, &stacks->sampling);
    js_live_stacks_update(stacks, runtime);
}

void js_live_stacks_clear(struct js_live_stacks *stacks)
{
    g_hash_table_unref(stacks->threads);
    js_target_destroy(stacks->own_target);
    js_sightings_destroy(stacks->sightings);
    js_unloading_clear(&stacks->unloading);
    g_mutex_clear(&stacks->mutex);
}

/* Maps tids in the JVM's pid namespace to tids in ours. Returns nullptr if they are the same. */
static GHashTable *tids_by_inner_id(int pid)
{
    if (js_proc_shares_our_ids(pid))
        return nullptr;
    g_autoptr(js_error) ignored = nullptr;
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    GHashTable *table = g_hash_table_new(nullptr, nullptr);
    js_proc_threads(pid, tids, &ignored);
    for (guint i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);
        g_hash_table_insert(table, js_key(js_proc_inner_id(tid)), js_key(tid));
    }
    return table;
}

void js_live_stacks_update(struct js_live_stacks *stacks, struct js_runtime *runtime)
{
    g_autoptr(js_error) ignored = nullptr; /* the list may be changing */
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    g_autoptr(GHashTable) outer_tids = tids_by_inner_id(stacks->target->pid);
    GHashTable *threads = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    js_target_drop_pages(stacks->target);
    js_runtime_threads(runtime, listed, &ignored);
    for (guint i = 0; i < listed->len; i++) {
        const struct jitscope_thread *thread = listed->pdata[i];
        struct live_thread live = {thread->handle, thread->stack};
        gpointer tid = js_key(thread->tid);
        g_hash_table_insert(threads, outer_tids ? g_hash_table_lookup(outer_tids, tid) : tid,
                            g_memdup2(&live, sizeof live));
    }
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&stacks->mutex);
    g_clear_pointer(&stacks->threads, g_hash_table_unref);
    stacks->threads = threads;
}

static struct live_thread find_thread(struct js_live_stacks *stacks, int tid)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&stacks->mutex);
    const struct live_thread *thread = g_hash_table_lookup(stacks->threads, js_key(tid));
    return thread ? *thread : (struct live_thread){};
}

static bool is_on_stack(const struct live_thread *thread, uint64_t address)
{
    return address >= thread->stack.start && address < thread->stack.end &&
           thread->stack.end - address <= MAX_STACK_SIZE;
}

static struct js_anchor read_anchor(const struct js_live_stacks *stacks,
                                    const struct live_thread *thread)
{
    uint64_t words[3];
    const struct js_sampling *sampling = &stacks->sampling;
    if (!thread->handle || !sampling->anchor_offset ||
        js_process_read(stacks->target, thread->handle + sampling->anchor_offset, words,
                        sizeof words) != sizeof words ||
        !is_on_stack(thread, words[sampling->sp_word]))
        return (struct js_anchor){};
    return (struct js_anchor){words[sampling->sp_word], words[sampling->pc_word],
                              words[sampling->fp_word]};
}

/*
 * The Java frames do not change while the anchor is set, so an unchanged anchor validates a copy.
 */
static bool copy_java_stack(const struct js_live_stacks *stacks, const struct live_thread *thread,
                            struct js_sample *sample, struct js_arena *memory)
{
    struct js_anchor before = read_anchor(stacks, thread);
    if (!before.sp)
        return false;
    uint64_t start = before.sp - LINK_SIZE;
    uint8_t *bytes = js_arena_reserve(memory, thread->stack.end - start);
    size_t size = js_process_read(stacks->target, start, bytes, thread->stack.end - start);
    /* A thread that repeats one call has no anchor between calls, so read it several times. */
    constexpr int MAX_READS = 8;
    struct js_anchor after = {};
    for (int i = 0; i < MAX_READS && memcmp(&before, &after, sizeof before) != 0; i++)
        after = read_anchor(stacks, thread);
    if (memcmp(&before, &after, sizeof before) != 0)
        return false;
    sample->anchor = before;
    sample->java_stack = (struct js_span){start, size, bytes};
    return true;
}

bool js_sample_call(struct js_live_stacks *stacks, struct js_sample *sample,
                    struct js_arena *memory)
{
    struct live_thread thread = find_thread(stacks, sample->tid);
    sample->handle = thread.handle;
    return copy_java_stack(stacks, &thread, sample, memory);
}

/*
 * Reads the rest of a stack whose copy was cut. The thread has run since the sample, so the two
 * pieces are joined only if the bytes where they overlap are unchanged.
 */
static bool extend_stack(const struct js_live_stacks *stacks, uint64_t end,
                         struct js_sample *sample, struct js_arena *memory)
{
    constexpr size_t OVERLAP = 2048;
    struct js_span *stack = &sample->stack;
    if (stack->size < OVERLAP || g_get_monotonic_time() - sample->time > JS_MAX_SAMPLE_AGE)
        return false;
    size_t overlap_start = stack->size - OVERLAP;
    size_t size = end - stack->start;
    uint8_t *bytes = js_arena_reserve(memory, size);
    if (js_process_read(stacks->target, stack->start + overlap_start, bytes + overlap_start,
                        size - overlap_start) != size - overlap_start ||
        memcmp(bytes + overlap_start, stack->bytes + overlap_start, OVERLAP) != 0)
        return false;
    *stack = (struct js_span){stack->start, size, memcpy(bytes, stack->bytes, overlap_start)};
    sample->is_cut = false;
    return true;
}

static bool is_generated(const struct js_live_stacks *stacks, uint64_t pc)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stacks->code) && stacks->code[i].end; i++) {
        if (pc >= stacks->code[i].start && pc < stacks->code[i].end)
            return true;
    }
    return false;
}

bool js_complete_sample(struct js_live_stacks *stacks, struct js_sample *sample,
                        struct js_arena *memory)
{
    struct js_span *stack = &sample->stack;
    struct live_thread thread = find_thread(stacks, sample->tid);
    bool is_own_stack = is_on_stack(&thread, stack->start);
    sample->handle = thread.handle;
    /* The kernel copies on past the end of a stack, for as long as memory is mapped. */
    if (is_own_stack && stack->start + stack->size >= thread.stack.end) {
        stack->size = thread.stack.end - stack->start;
        sample->is_cut = false;
    }
    if (!is_own_stack || !sample->is_cut || !extend_stack(stacks, thread.stack.end, sample, memory))
        stack->bytes = js_arena_copy(memory, stack->bytes, stack->size);

    /* Only a walk that starts outside generated code may need the anchor. */
    bool may_need_anchor = !is_generated(stacks, sample->registers[JS_PC]) &&
                           g_get_monotonic_time() - sample->time <= JS_MAX_SAMPLE_AGE;
    if (may_need_anchor && is_own_stack) {
        sample->anchor = read_anchor(stacks, &thread);
        sample->java_stack = *stack;
    } else if (may_need_anchor && stack->start) {
        copy_java_stack(stacks, &thread, sample, memory); /* on another stack, as in Go code */
    }
    char *name = stacks->wants_names && !thread.handle
                     ? stacks->target->ops->thread_name(stacks->target, sample->tid)
                     : nullptr;
    sample->kernel_name = name ? js_arena_take(memory, name) : nullptr;
    uint64_t barrier = stacks->return_barrier;
    return barrier && stack->size && memmem(stack->bytes, stack->size, &barrier, sizeof barrier);
}

void js_sight_sampled_code(struct js_live_stacks *stacks, const struct js_sample *samples,
                           size_t count)
{
    g_autoptr(js_error) ignored = nullptr;
    if (!stacks->own_target)
        stacks->own_target = js_process_open(stacks->target->pid, &ignored);
    if (!stacks->own_target || !count)
        return;
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(struct js_copied_stack));
    for (const struct js_sample *sample = samples; sample < samples + count; sample++) {
        struct js_copied_stack copy = {sample->stack, sample->registers[JS_PC],
                                       sample->registers[JS_FP]};
        struct js_copied_stack java = {sample->java_stack, sample->anchor.pc, sample->anchor.fp};
        g_array_append_val(copies, copy);
        if (java.span.start != copy.span.start)
            g_array_append_val(copies, java);
    }
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct js_identity));
    stacks->sampling.identify_frames(stacks->runtime, stacks->own_target, copies, found);
    js_target_drop_pages(stacks->own_target);
    struct js_unloading_steps now = js_steps_now(&stacks->unloading);
    for (guint i = 0; i < found->len; i++)
        js_sight(stacks->sightings, g_array_index(found, struct js_identity, i), now);
}
