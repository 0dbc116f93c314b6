#include "code/pc_ranges.h"

static void add_gap(GArray *ranges, uint64_t start, uint64_t end)
{
    struct js_pc_range gap = {.range = {start, end}};
    if (start < end)
        g_array_append_val(ranges, gap);
}

bool js_list_pc_ranges(struct js_runtime *runtime, const struct js_code *code, bool wants_lines,
                       GArray *ranges, js_error **error)
{
    g_autoptr(GArray) known = g_array_new(false, false, sizeof(struct js_pc_range));
    runtime->code->list_pc_ranges(runtime, code, wants_lines, known, error);
    uint64_t covered = code->start;
    for (guint i = 0; i < known->len && !*error; i++) {
        const struct js_pc_range *pc_range = &g_array_index(known, struct js_pc_range, i);
        add_gap(ranges, covered, pc_range->range.start);
        g_array_append_vals(ranges, pc_range, 1);
        covered = pc_range->range.end;
    }
    add_gap(ranges, covered, code->end);
    return !*error;
}
