#include "hotspot/symbol.h"

#include "base/escape.h"
#include "java/names.h"

const char *hs_symbol(struct hs_vm *vm, uint64_t symbol, js_error **error)
{
    const char *known = hs_cached(vm->caches.symbols, symbol);
    if (known)
        return known;
    size_t length = (uint16_t)hs_get(vm, symbol, HS_SYMBOL_LENGTH, error);
    g_autofree char *bytes = g_malloc0(length + 1);
    js_read(vm->target, symbol + hs_offset(vm, HS_SYMBOL_BODY, error), bytes, length, error);
    if (strlen(bytes) != length)
        js_corrupt(error, "there is no name at 0x%" PRIx64, symbol);
    if (*error)
        return "";

    g_autoptr(GString) converted = js_is_plain(bytes) ? NULL : g_string_new(NULL);
    if (converted)
        js_append_modified_utf8(converted, bytes);
    const char *text = js_arena_string(&vm->runtime.arena, converted ? converted->str : bytes);
    g_hash_table_insert(vm->caches.symbols, js_key(symbol), (char *)text);
    return text;
}

const char *hs_pool_symbol(struct hs_vm *vm, uint64_t pool, uint32_t index, js_error **error)
{
    if (index == 0 || index >= hs_get(vm, pool, HS_POOL_LENGTH, error))
        js_corrupt(error, "the constant pool at 0x%" PRIx64 " has no entry %u", pool, index);
    uint64_t slot =
        pool + hs_sizeof(vm, HS_SIZEOF_CONSTANT_POOL, error) + (uint64_t)index * JS_WORD;
    return hs_symbol(vm, js_read_word(vm->target, slot, error), error);
}
