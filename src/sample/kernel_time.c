#include "sample/kernel_time.h"

constexpr size_t CALL_MEMORY = 1 << 20;

/* The kernel time, in nanoseconds, of one long-running thread or of an owner's short threads. */
struct account {
    double measured, estimated;
};

/*
 * The periods that one Java frame spent in calls out of Java code, and in user space within them.
 */
struct caller {
    double in_calls, in_native;
};

struct js_kernel_time {
    struct js_stack_counts *calls; /* each stack ends in its owner and its tid */
    GHashTable *accounts, *callers;
    GArray *stack;

    struct js_profile *profile;
    double scale;    /* makes the positive accounts add up to the sum of all accounts */
    double fraction; /* of a period, carried over to the next stack */
};

struct js_kernel_time *js_kernel_time_create(void)
{
    struct js_kernel_time *time = g_new(struct js_kernel_time, 1);
    *time = (struct js_kernel_time){
        .calls = js_stack_counts_create(CALL_MEMORY),
        .accounts = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
        .callers = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
        .stack = g_array_new(false, false, sizeof(uint32_t)),
    };
    return time;
}

void js_kernel_time_destroy(struct js_kernel_time *time)
{
    js_stack_counts_destroy(time->calls);
    g_hash_table_unref(time->accounts);
    g_hash_table_unref(time->callers);
    g_array_unref(time->stack);
    g_free(time);
}

static void *entry_for(GHashTable *table, uint64_t key, size_t size)
{
    void *entry = g_hash_table_lookup(table, js_key(key));
    if (!entry)
        g_hash_table_insert(table, js_key(key), entry = g_malloc0(size));
    return entry;
}

static uint64_t account_key(uint32_t owner, uint32_t tid)
{
    return (uint64_t)tid << 32 | owner;
}

static struct account *account_of(const struct js_kernel_time *time,
                                  const struct js_counted_stack *call)
{
    uint32_t owner = call->ids[call->depth - 2];
    return g_hash_table_lookup(time->accounts,
                               js_key(account_key(owner, call->ids[call->depth - 1])))
               ?: entry_for(time->accounts, account_key(owner, 0), sizeof(struct account));
}

static struct caller *caller_at(const struct js_kernel_time *time, uint32_t location)
{
    return entry_for(time->callers, location, sizeof(struct caller));
}

void js_kernel_time_add_call(struct js_kernel_time *time, uint32_t owner, int tid,
                             const GArray *stack, uint64_t count)
{
    g_array_append_vals(g_array_set_size(time->stack, 0), stack->data, stack->len);
    g_array_append_vals(time->stack, (uint32_t[]){owner, tid}, 2);
    js_stack_counts_add(time->calls, (const uint32_t *)time->stack->data, time->stack->len, count);
    caller_at(time, g_array_index(stack, uint32_t, 0))->in_calls += (double)count;
}

void js_kernel_time_add_native(struct js_kernel_time *time, uint32_t caller, uint64_t count)
{
    caller_at(time, caller)->in_native += (double)count;
}

void js_kernel_time_add(struct js_kernel_time *time, uint32_t owner, int tid, int64_t nanoseconds)
{
    struct account *account = entry_for(time->accounts, account_key(owner, tid), sizeof *account);
    account->measured += (double)nanoseconds;
}

/*
 * Estimates the nanoseconds that CALL spent in the kernel, from the excess of its caller's call
 * samples over its native samples. A small excess may be due to chance or the scheduler, so it
 * counts as none.
 */
static double estimate(const struct js_kernel_time *time, const struct js_counted_stack *call)
{
    const struct caller *caller = caller_at(time, call->ids[0]);
    double excess = caller->in_calls - caller->in_native;
    if (excess <= caller->in_native / 2 || excess * excess < 4 * caller->in_native)
        return 0;
    return (double)(call->count * time->profile->period) * excess / caller->in_calls;
}

static void add_estimate(const struct js_counted_stack *call, void *context)
{
    struct js_kernel_time *time = context;
    account_of(time, call)->estimated += estimate(time, call);
}

static double scaled_time(const struct js_kernel_time *time, const struct account *account)
{
    return MAX(account->measured, 0) * time->scale;
}

/* Adds NANOSECONDS to the profile, in a frame LEAF on top of IDS. The last of IDS is the owner. */
static void count_time(struct js_kernel_time *time, const char *leaf, const uint32_t *ids,
                       size_t depth, double nanoseconds)
{
    struct js_profile *profile = time->profile;
    time->fraction += nanoseconds / (double)profile->period;
    uint64_t periods = (uint64_t)time->fraction;
    if (!periods)
        return;
    time->fraction -= (double)periods;
    uint32_t location = js_profile_plain_location(profile, leaf, JS_LINE_KERNEL);
    g_array_append_val(g_array_set_size(time->stack, 0), location);
    g_array_append_vals(time->stack, ids, depth - (ids[depth - 1] == JS_NO_OWNER));
    js_stack_counts_add(profile->stacks, (const uint32_t *)time->stack->data, time->stack->len,
                        periods);
    profile->samples += periods;
}

static void count_call(const struct js_counted_stack *call, void *context)
{
    struct js_kernel_time *time = context;
    const struct account *account = account_of(time, call);
    double share =
        account->estimated > 0 ? MIN(scaled_time(time, account) / account->estimated, 1) : 0;
    count_time(time, "[kernel]", call->ids, call->depth - 1, estimate(time, call) * share);
}

static void count_unattributed(gpointer key, gpointer data, gpointer time)
{
    const struct account *account = data;
    uint32_t owner = (uint32_t)GPOINTER_TO_SIZE(key);
    count_time(time, "[kernel, caller unknown]", &owner, 1,
               MAX(scaled_time(time, account) - account->estimated, 0));
}

bool js_kernel_time_distribute(struct js_kernel_time *time, struct js_profile *profile,
                               js_error **error)
{
    double sum = 0;
    double positive_sum = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, time->accounts);
    for (gpointer account; g_hash_table_iter_next(&iterator, nullptr, &account);) {
        sum += ((struct account *)account)->measured;
        positive_sum += MAX(((struct account *)account)->measured, 0);
    }
    time->profile = profile;
    time->scale = sum > 0 ? sum / positive_sum : 0;
    if (js_stack_counts_visit(time->calls, add_estimate, time, error) &&
        js_stack_counts_visit(time->calls, count_call, time, error))
        g_hash_table_foreach(time->accounts, count_unattributed, time);
    return !*error;
}
