/* The output of `jitscope hsail`, as text or JSON. */
#include "jitscope_hsail.h"
#include "text/value_json.h"

/* Returns "$d3" or "stack+16" for an oop map BIT. The caller frees the text. */
static char *location_name(const struct jitscope_hsail *records, unsigned bit)
{
    return bit < records->d_count ? g_strdup_printf("$d%u", bit)
                                  : g_strdup_printf("stack+%u", 8 * (bit - records->d_count));
}

static uint64_t word_at(const struct jitscope_hsail *records,
                        const struct jitscope_hsail_item *item, unsigned bit)
{
    return bit < records->d_count ? item->d[bit] : item->stack[bit - records->d_count];
}

static void append_named(GString *out, const char *label, const char *name, unsigned number)
{
    if (name)
        g_string_append_printf(out, ", %s: %s", label, name);
    else
        g_string_append_printf(out, ", %s: number %u", label, number);
}

static void append_saved_values(GString *out, const struct jitscope_hsail *records,
                                const struct jitscope_hsail_item *item)
{
    for (unsigned i = 0; i < records->s_count; i++)
        g_string_append_printf(out, "  $s%-8u 0x%08x  %d\n", i, item->s[i], item->s[i]);
    size_t next = 0;
    for (unsigned bit = 0; bit < records->d_count + records->stack_count; bit++) {
        g_autofree char *location = location_name(records, bit);
        bool is_reference = next < item->reference_count && item->references[next].bit == bit;
        const char *mark = item->is_resumed ? "  reference, may be stale" : "  reference";
        g_string_append_printf(out, "  %-10s 0x%016" PRIx64 "%s\n", location,
                               word_at(records, item, bit), is_reference ? mark : "");
        next += is_reference;
    }
}

static void append_text(GString *out, const struct jitscope_hsail *records)
{
    g_string_append_printf(out, "%d of %d slots claimed, %d resumed\n",
                           MIN(records->next_index, records->slot_count), records->slot_count,
                           records->work_index);
    if (records->deopt_occurred < 0)
        g_string_append_printf(out, "The slots ran out, for work item %d\n",
                               -1 - records->deopt_occurred);
    for (size_t slot = 0; slot < records->item_count; slot++) {
        const struct jitscope_hsail_item *item = &records->items[slot];
        g_string_append_printf(out, "\nSlot %zu: work item %d", slot, item->work_item);
        if (item->s) {
            g_string_append_printf(out, ", pc offset %d", item->pc_offset);
            append_named(out, "reason", item->reason, item->reason_number);
            append_named(out, "action", item->action, item->action_number);
            g_string_append_printf(out, ", debug id %u", item->debug_id);
        }
        g_string_append(out, item->is_resumed ? ", resumed\n" : "\n");
        if (item->s)
            append_saved_values(out, records, item);
        if (item->problem)
            g_string_append_printf(out, "  incomplete: %s\n", item->problem);
    }
}

static void add_number(json_object *object, const char *key, int64_t number)
{
    js_json_add(object, key, json_object_new_int64(number));
}

static json_object *word_list(const uint64_t *words, size_t count)
{
    json_object *list = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, js_json_address(words[i]));
    return list;
}

static json_object *int_list(const void *ints, size_t count)
{
    json_object *list = json_object_new_array();
    for (size_t i = 0; i < count; i++) {
        int32_t number;
        memcpy(&number, (const char *)ints + i * sizeof number, sizeof number);
        json_object_array_add(list, json_object_new_int(number));
    }
    return list;
}

static json_object *reference_list(const struct jitscope_hsail *records,
                                   const struct jitscope_hsail_item *item)
{
    json_object *list = json_object_new_array();
    for (size_t i = 0; i < item->reference_count; i++) {
        const struct jitscope_hsail_reference *reference = &item->references[i];
        g_autofree char *location = location_name(records, reference->bit);
        json_object *each = json_object_new_object();
        js_json_add_text(each, "place", location);
        add_number(each, "bit", reference->bit);
        add_number(each, "offset", (int64_t)reference->offset);
        js_json_add(each, "value", js_json_address(reference->value));
        json_object_array_add(list, each);
    }
    return list;
}

static json_object *item_object(const struct jitscope_hsail *records, size_t slot)
{
    const struct jitscope_hsail_item *item = &records->items[slot];
    json_object *result = json_object_new_object();
    add_number(result, "slot", (int64_t)slot);
    add_number(result, "offset", (int64_t)item->offset);
    add_number(result, "workitem", item->work_item);
    js_json_add(result, "resumed", json_object_new_boolean(item->is_resumed));
    js_json_add_text(result, "problem", item->problem);
    if (!item->s)
        return result;
    add_number(result, "pc_offset", item->pc_offset);
    add_number(result, "action_and_reason", item->action_and_reason);
    js_json_add(result, "reason", js_json_text(item->reason));
    js_json_add(result, "action", js_json_text(item->action));
    add_number(result, "debug_id", item->debug_id);
    js_json_add(result, "s", int_list(item->s, records->s_count));
    js_json_add(result, "d", word_list(item->d, records->d_count));
    js_json_add(result, "stack64", word_list(item->stack, records->stack_count));
    js_json_add(result, "stack32", int_list(item->stack, 2 * (size_t)records->stack_count));
    if (item->knows_references)
        js_json_add(result, "references", reference_list(records, item));
    return result;
}

static void append_json(GString *out, const struct jitscope_hsail *records)
{
    json_object *result = json_object_new_object();
    add_number(result, "header_size", (int64_t)records->header_size);
    add_number(result, "deopt_occurred", records->deopt_occurred);
    add_number(result, "num_deopts", records->next_index);
    add_number(result, "num_slots", records->slot_count);
    add_number(result, "deopt_span", records->span);
    add_number(result, "deopt_work_index", records->work_index);
    add_number(result, "num_s_regs", records->s_count);
    add_number(result, "num_d_regs", records->d_count);
    add_number(result, "num_stack_slots", records->stack_count);
    js_json_add(result, "complete", json_object_new_boolean(!records->problem));
    js_json_add_text(result, "problem", records->problem);
    json_object *items = json_object_new_array();
    for (size_t slot = 0; slot < records->item_count; slot++)
        json_object_array_add(items, item_object(records, slot));
    js_json_add(result, "deopts", items);
    js_append_json(out, result);
    g_string_append_c(out, '\n');
}

char *jitscope_hsail_report(const struct jitscope_hsail *records, unsigned options)
{
    GString *out = g_string_new(nullptr);
    if (options & JITSCOPE_JSON)
        append_json(out, records);
    else
        append_text(out, records);
    return g_string_free(out, false);
}
