#include "text/counters.h"

#include "base/escape.h"
#include "jet/explain.h"
#include "text/value_json.h"

struct row {
    const struct js_code *code;
    struct jitscope_jet_counter counter;
    unsigned bci;
    int line;
    int64_t count; /* -1 if it is unknown */
};

static bool read_row(struct js_runtime *runtime, const struct js_code *code, size_t index,
                     struct row *row, js_error **error)
{
    const jitscope_jet_method *method = jet_method_of(code);
    *row = (struct row){.code = code, .count = -1};
    if (!jet_propagate_error(error, jitscope_jet_counter(method, index, &row->counter)) ||
        !jet_propagate_error(error,
                             jitscope_jet_bci_at(method, row->counter.address, false, &row->bci))) {
        js_error_prefix(error, "%s", code->name);
        return false;
    }
    row->line = js_method_line(code->method, (int)row->bci);
    g_autoptr(js_error) unreadable = nullptr;
    uint32_t count;
    if (row->counter.count_address &&
        js_read(runtime->target, row->counter.count_address, &count, sizeof count, &unreadable))
        row->count = count;
    return true;
}

static json_object *row_object(const struct row *row)
{
    json_object *result = json_object_new_object();
    js_json_add_text(result, "name", row->code->name);
    js_json_add(result, "pc", js_json_address(row->counter.address));
    js_json_add(result, "size", json_object_new_int64(row->counter.size));
    js_json_add(result, "bci", json_object_new_int64(row->bci));
    if (row->line)
        js_json_add(result, "line", json_object_new_int(row->line));
    js_json_add_text(result, "state", jet_counter_state_name(&row->counter));
    if (row->count >= 0)
        js_json_add(result, "count", json_object_new_int64(row->count));
    return result;
}

static void append_row(GString *out, const struct row *row)
{
    g_autofree char *count = row->count < 0 ? nullptr : g_strdup_printf("%" PRId64, row->count);
    g_string_append_printf(out, "0x%012" PRIx64 " %-13s %10s %5u %5.0d ", row->counter.address,
                           jet_counter_state_name(&row->counter), count ? count : "", row->bci,
                           row->line);
    js_append_printable(out, row->code->name);
    g_string_append_c(out, '\n');
}

bool js_append_counters(GString *out, struct js_runtime *runtime, const GPtrArray *codes,
                        unsigned options, js_error **error)
{
    json_object *list = options & JITSCOPE_JSON ? json_object_new_array() : nullptr;
    if (!list)
        g_string_append_printf(out, "%-14s %-13s %10s %5s %5s %s\n", "address", "state", "count",
                               "bci", "line", "method");
    for (guint i = 0; i < codes->len && !*error; i++) {
        const jitscope_jet_method *method = jet_method_of(codes->pdata[i]);
        struct row row;
        for (size_t j = 0; method && j < method->block.counter_count &&
                           read_row(runtime, codes->pdata[i], j, &row, error);
             j++) {
            if (list)
                json_object_array_add(list, row_object(&row));
            else
                append_row(out, &row);
        }
    }
    if (list) {
        json_object *result = json_object_new_object();
        js_json_add(result, "counters", list);
        js_append_json(out, result);
        g_string_append_c(out, '\n');
    }
    return !*error;
}
