#include "code/code_list.h"

bool js_code_revalidate(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    methods = methods ? methods : none;
    guint before = codes->len + methods->len;
    if (runtime->target->is_live)
        runtime->code->drop_stale(runtime, codes, methods);
    return codes->len + methods->len == before;
}

static bool list_code(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped,
                      js_error **error)
{
    enum { TRIES = 3 }; /* code that is being written looks damaged, for a moment */
    for (int left = runtime->target->is_live ? TRIES : 1; left-- && !*error;) {
        js_target_drop_pages(runtime->target);
        g_ptr_array_set_size(codes, 0);
        *skipped = 0;
        if (runtime->code->list_code(runtime, codes, skipped, error) && !*skipped)
            break;
    }
    return !*error;
}

static void init_list(void *codes)
{
    *(GPtrArray **)codes = g_ptr_array_new();
}

static void clear_list(void *codes)
{
    g_ptr_array_unref(*(GPtrArray **)codes);
}

static GPtrArray *last_list(const struct js_runtime *runtime)
{
    static const struct js_cache_type type = {sizeof(GPtrArray *), init_list, clear_list};
    return *(GPtrArray **)js_epoch_cache(runtime->epoch, &type);
}

/* If all of the earlier code is still there, so are the methods and names that were cached. */
const GPtrArray *js_code_list_refresh(struct js_runtime *runtime, size_t *skipped, js_error **error)
{
    constexpr size_t LARGEST_EPOCH = 128 << 20;
    g_autoptr(GPtrArray) earlier = g_ptr_array_copy(last_list(runtime), nullptr, nullptr);
    if (earlier->len && !runtime->epoch->lacks_names &&
        runtime->epoch->arena.total < LARGEST_EPOCH &&
        list_code(runtime, last_list(runtime), skipped, error) &&
        js_code_revalidate(runtime, earlier, nullptr))
        return last_list(runtime);
    js_epoch_restart(runtime->epoch);
    return list_code(runtime, last_list(runtime), skipped, error) ? last_list(runtime) : nullptr;
}
