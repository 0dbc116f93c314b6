#include "walk/survey.h"

bool js_confirm(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods)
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
bool js_survey_code(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped, js_error **error)
{
    g_autoptr(GPtrArray) earlier = g_ptr_array_copy(codes, nullptr, nullptr);
    if (earlier->len && runtime->ops->drop_stale && !runtime->lacks_names &&
        runtime->arena.total < JS_MAX_KEPT_SIZE && list_code(runtime, codes, skipped, error) &&
        js_confirm(runtime, earlier, nullptr))
        return true;
    g_ptr_array_set_size(codes, 0);
    js_runtime_forget(runtime);
    return list_code(runtime, codes, skipped, error);
}

static void add_gap(GArray *parts, uint64_t start, uint64_t end)
{
    struct js_part gap = {.range = {start, end}};
    if (start < end)
        g_array_append_val(parts, gap);
}

bool js_cover_code(struct js_runtime *runtime, const struct js_code *code, bool wants_lines,
                   GArray *parts, js_error **error)
{
    g_autoptr(GArray) known = g_array_new(false, false, sizeof(struct js_part));
    if (runtime->ops->list_parts)
        runtime->ops->list_parts(runtime, code, wants_lines, known, error);
    uint64_t covered = code->start;
    for (guint i = 0; i < known->len && !*error; i++) {
        const struct js_part *part = &g_array_index(known, struct js_part, i);
        add_gap(parts, covered, part->range.start);
        g_array_append_vals(parts, part, 1);
        covered = part->range.end;
    }
    add_gap(parts, covered, code->end);
    return !*error;
}
