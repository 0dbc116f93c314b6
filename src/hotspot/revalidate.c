#include "hotspot/revalidate.h"

#include "hotspot/code_cache.h"
#include "hotspot/symbol.h"

/*
 * A freed blob's header stays intact, and a new blob in that space need not overwrite it. So an
 * equal header is not enough: the HeapBlock must also be in use.
 */
static bool is_code_unchanged(struct hs_vm *vm, gconstpointer element)
{
    const struct hs_code *code = element;
    g_autoptr(js_error) error = nullptr;
    uint64_t block = code->blob - hs_sizeof(vm, HS_SIZEOF_HEAP_BLOCK, &error);
    if (!code->identity) /* the code is not in a code heap */
        return true;
    return hs_get(vm, block, HS_BLOCK_USED, &error) &&
           hs_blob_identity(vm, code->blob, code->method, &error) == code->identity && !error;
}

/*
 * A class that is loaded after another was unloaded often gets the very same addresses, so the text
 * of the Symbols is compared too.
 */
static bool is_method_unchanged(struct hs_vm *vm, gconstpointer element)
{
    const struct hs_link *links = ((const struct hs_method *)element)->links;
    g_autoptr(js_error) error = nullptr;
    for (int id = 0; id < HS_LINK_COUNT && links[id].address; id++) {
        if (js_read_word(vm->target, links[id].address, &error) != links[id].value ||
            (id >= HS_TO_CLASS_NAME && !hs_symbol_is_unchanged(vm, links[id].value)))
            return false;
    }
    return true;
}

static void add_link_ranges(const struct hs_link *links, GArray *ranges)
{
    for (int id = 0; id < HS_LINK_COUNT && links[id].address; id++) {
        js_add_range(ranges, links[id].address, JS_WORD);
        if (id >= HS_TO_CLASS_NAME)
            js_add_range(ranges, links[id].value, HS_USUAL_SYMBOL_SIZE);
    }
}

static void filter(struct hs_vm *vm, GPtrArray *elements,
                   bool (*is_unchanged)(struct hs_vm *, gconstpointer))
{
    guint count = 0;
    for (guint i = 0; i < elements->len; i++) {
        if (is_unchanged(vm, elements->pdata[i]))
            elements->pdata[count++] = elements->pdata[i];
    }
    g_ptr_array_set_size(elements, (int)count);
}

static void prefetch(struct hs_vm *vm, const GPtrArray *codes, const GPtrArray *methods)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct js_range));
    for (guint i = 0; i < codes->len; i++)
        hs_add_blob_range(vm, ((const struct hs_code *)codes->pdata[i])->blob, ranges);
    for (guint i = 0; i < methods->len; i++)
        add_link_ranges(((const struct hs_method *)methods->pdata[i])->links, ranges);
    js_prefetch(vm->target, ranges);
}

void hs_revalidate(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *methods)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    js_target_drop_pages(vm->target);
    hs_caches(vm)->heap_state = HS_UNCHECKED;
    prefetch(vm, codes, methods);
    filter(vm, codes, is_code_unchanged);
    filter(vm, methods, is_method_unchanged);
}
