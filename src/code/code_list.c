#include "code/code_list.h"

bool js_code_revalidate(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    methods = methods ? methods : none;
    guint before = codes->len + methods->len;
    if (runtime->target->is_live)
        runtime->code->revalidate(runtime, codes, methods);
    return codes->len + methods->len == before;
}

static bool list_code(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped,
                      js_error **error)
{
    enum { MAX_TRIES = 3 }; /* code looks damaged while the JVM is still writing it */
    for (int left = runtime->target->is_live ? MAX_TRIES : 1; left-- && !*error;) {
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

static GPtrArray *cached_list(const struct js_runtime *runtime)
{
    static const struct js_cache_type type = {sizeof(GPtrArray *), init_list, clear_list};
    return *(GPtrArray **)js_epoch_cache(runtime->epoch, &type);
}

/* If all of the earlier code still exists, then the cached methods and names are valid too. */
const GPtrArray *js_code_list_refresh(struct js_runtime *runtime, size_t *skipped, js_error **error)
{
    constexpr size_t MAX_EPOCH_SIZE = 128 << 20;
    g_autoptr(GPtrArray) earlier = g_ptr_array_copy(cached_list(runtime), nullptr, nullptr);
    if (earlier->len && !runtime->epoch->lacks_names &&
        runtime->epoch->arena.total < MAX_EPOCH_SIZE &&
        list_code(runtime, cached_list(runtime), skipped, error) &&
        js_code_revalidate(runtime, earlier, nullptr))
        return cached_list(runtime);
    js_epoch_restart(runtime->epoch);
    return list_code(runtime, cached_list(runtime), skipped, error) ? cached_list(runtime)
                                                                    : nullptr;
}
