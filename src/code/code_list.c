#include "code/code_list.h"

bool js_code_revalidate(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    methods = methods ? methods : none;
    guint before = codes->len + methods->len;
    if (runtime->target->is_live && runtime->ops->drop_stale)
        runtime->ops->drop_stale(runtime, codes, methods);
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
        if (runtime->ops->list_code(runtime, codes, skipped, error) && !*skipped)
            break;
    }
    return !*error;
}

/* While all of the earlier code is there, so are the methods and names that were kept with it. */
bool js_code_list_refresh(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped,
                          js_error **error)
{
    g_autoptr(GPtrArray) earlier = g_ptr_array_copy(codes, nullptr, nullptr);
    if (earlier->len && runtime->ops->drop_stale && !runtime->lacks_names &&
        runtime->arena.total < JS_MAX_KEPT_SIZE && list_code(runtime, codes, skipped, error) &&
        js_code_revalidate(runtime, earlier, nullptr))
        return true;
    g_ptr_array_set_size(codes, 0);
    js_runtime_forget(runtime);
    return list_code(runtime, codes, skipped, error);
}
