#include "hotspot/loaded_classes.h"

#include "hotspot/constant_pool.h"
#include "hotspot/symbol.h"

constexpr guint MAX_CLASSES = 2 * 1000 * 1000;

bool hs_is_array_klass(const struct hs_vm *vm, uint64_t klass, js_error **error)
{
    return (int32_t)hs_get(vm, klass, HS_KLASS_LAYOUT, error) < 0;
}

bool hs_is_interface(const struct hs_vm *vm, uint64_t klass, js_error **error)
{
    constexpr unsigned ACCESS_INTERFACE = 0x200;
    return hs_get(vm, klass, HS_KLASS_ACCESS, error) & ACCESS_INTERFACE;
}

bool hs_list_klasses(struct hs_vm *vm, GArray *klasses, js_error **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, js_key(hs_get_static(vm, HS_OBJECT_KLASS, error)));
    while (pending->len && !*error) {
        uint64_t klass = GPOINTER_TO_SIZE(g_ptr_array_steal_index_fast(pending, pending->len - 1));
        if (!klass)
            continue;
        if (!g_hash_table_add(seen, js_key(klass)) || g_hash_table_size(seen) > MAX_CLASSES)
            return js_corrupt(error, "the tree of classes does not end");
        if (!hs_is_array_klass(vm, klass, error))
            g_array_append_val(klasses, klass);
        g_ptr_array_add(pending, js_key(hs_get(vm, klass, HS_KLASS_SIBLING, error)));
        g_ptr_array_add(pending, js_key(hs_get(vm, klass, HS_KLASS_SUBCLASS, error)));
    }
    return !*error;
}

bool hs_is_linked(const struct hs_vm *vm, uint64_t klass, js_error **error)
{
    return (uint8_t)hs_get(vm, klass, HS_KLASS_INIT_STATE, error) >=
           hs_constant(vm, HS_LINKED, error);
}

bool hs_is_initialized(const struct hs_vm *vm, uint64_t klass, js_error **error)
{
    return (uint8_t)hs_get(vm, klass, HS_KLASS_INIT_STATE, error) >
           hs_constant(vm, HS_BEING_INITIALIZED, error);
}

bool hs_list_methods(const struct hs_vm *vm, uint64_t klass, GArray *methods, js_error **error)
{
    uint64_t array = hs_get(vm, klass, HS_KLASS_METHODS, error);
    guint count = (uint16_t)js_read_i32(vm->target, array, error);
    guint first = methods->len;
    g_array_set_size(methods, first + count);
    return !count || js_read(vm->target, array + JS_WORD, &g_array_index(methods, uint64_t, first),
                             count * JS_WORD, error);
}

bool hs_pool_has_symbol(const struct hs_vm *vm, uint64_t klass, GHashTable *symbols,
                        js_error **error)
{
    uint64_t pool = hs_get(vm, klass, HS_KLASS_POOL, error);
    uint64_t length = (uint16_t)hs_get(vm, pool, HS_POOL_LENGTH, error);
    uint64_t slots = pool + hs_sizeof(vm, HS_SIZEOF_CONSTANT_POOL, error);
    for (uint64_t i = 1; i < length && !*error; i++) {
        uint64_t entry = js_read_word(vm->target, slots + i * JS_WORD, error);
        if (g_hash_table_contains(symbols, js_key(entry)))
            return true;
    }
    return false;
}

static uint64_t entry_at(const struct hs_vm *vm, uint64_t pool, uint16_t index, js_error **error)
{
    return js_read_word(vm->target, hs_pool_slot(vm, pool, index, error), error);
}

static uint64_t class_name_at(const struct hs_vm *vm, uint64_t pool, uint16_t index,
                              js_error **error)
{
    uint64_t entry = entry_at(vm, pool, index, error);
    if (!vm->layout.rules.pool_holds_klass_pointers)
        return entry_at(vm, pool, entry >> 16, error);
    return entry & 1 ? entry - 1 : hs_get(vm, entry, HS_KLASS_NAME, error);
}

uint64_t hs_called_class(struct hs_vm *vm, const struct hs_method *method, unsigned bci,
                         js_error **error)
{
    return class_name_at(vm, method->links[HS_TO_POOL].value,
                         hs_member_class_index(vm, method, bci, error), error);
}

bool hs_pool_has_constructor(struct hs_vm *vm, uint64_t klass, GHashTable *class_names,
                             js_error **error)
{
    constexpr uint8_t METHODREF = 10;
    uint64_t pool = hs_get(vm, klass, HS_KLASS_POOL, error);
    uint16_t length = hs_get(vm, pool, HS_POOL_LENGTH, error);
    uint64_t tags = hs_get(vm, pool, HS_POOL_TAGS, error) + sizeof(int32_t);
    for (uint16_t i = 1; i < length && !*error; i++) {
        if (js_read_u8(vm->target, tags + i, error) != METHODREF)
            continue;
        /* It holds the index of a class, and above that of a pair whose low half is the name's. */
        uint64_t reference = entry_at(vm, pool, i, error);
        uint16_t name = entry_at(vm, pool, reference >> 16, error);
        if (g_hash_table_contains(class_names, js_key(class_name_at(vm, pool, reference, error))) &&
            strcmp(hs_pool_symbol(vm, pool, name, error), "<init>") == 0)
            return true;
    }
    return false;
}
