#include "target/functions.h"

#include <string.h>

/* Of several names for one function, the one with the fewest leading underscores sorts last. */
static int compare_functions(gconstpointer left, gconstpointer right)
{
    const struct js_function *a = left;
    const struct js_function *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
}

void js_sort_functions(GArray *functions)
{
    g_array_sort(functions, compare_functions);
}

const char *js_function_name(const GArray *functions, uint64_t address)
{
    const struct js_function *all = (const struct js_function *)functions->data;
    size_t low = 0;
    size_t high = functions->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address - all[low - 1].start < all[low - 1].size ? all[low - 1].name : NULL;
}
