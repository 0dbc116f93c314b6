#include "target/functions.h"

#include <string.h>

/*
 * Sorts by address. Among the aliases of one function the preferred name sorts last: the one with
 * the fewest leading underscores, and then the shortest.
 */
static int compare_functions(gconstpointer left, gconstpointer right)
{
    const struct js_native_function *a = left;
    const struct js_native_function *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    return underscores ? underscores : (int)strcspn(b->name, "@") - (int)strcspn(a->name, "@");
}

void js_function_table_init(struct js_function_table *table)
{
    *table = (struct js_function_table){
        g_array_new(false, false, sizeof(struct js_native_function)), 0, false};
}

void js_function_table_clear(struct js_function_table *table)
{
    g_array_unref(table->functions);
}

void js_function_table_sort(struct js_function_table *table)
{
    g_array_sort(table->functions, compare_functions);
    table->is_sorted = true;
}

static const struct js_native_function *scan(const struct js_native_function *all, size_t count,
                                             uint64_t address)
{
    const struct js_native_function *last = nullptr;
    uint64_t distance = address;
    for (size_t i = 0; i < count; i++) {
        const struct js_native_function *each = &all[i];
        if (address - each->start <= distance && (!last || compare_functions(each, last) >= 0)) {
            last = each;
            distance = address - each->start;
        }
    }
    return last;
}

static const struct js_native_function *bisect(const struct js_native_function *all, size_t count,
                                               uint64_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &all[low - 1] : nullptr;
}

/*
 * Sorting the JVM's functions costs as much as a hundred linear scans, and a thread dump needs only
 * a few names. So the table is sorted only after that many searches.
 */
const struct js_native_function *js_function_at(struct js_function_table *table, uint64_t address)
{
    constexpr int MAX_SCANS = 100;
    if (!table->is_sorted && ++table->searches > MAX_SCANS)
        js_function_table_sort(table);
    const struct js_native_function *found = (table->is_sorted ? bisect : scan)(
        (const struct js_native_function *)table->functions->data, table->functions->len, address);
    return found && address - found->start < found->size ? found : nullptr;
}
