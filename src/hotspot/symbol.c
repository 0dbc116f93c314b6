#include "hotspot/symbol.h"

#include "base/escape.h"
#include "java/names.h"

/* The caller frees it. */
static char *read_text(const struct hs_vm *vm, uint64_t symbol, js_error **error)
{
    size_t length = (uint16_t)hs_get(vm, symbol, HS_SYMBOL_LENGTH, error);
    g_autofree char *bytes = g_malloc0(length + 1);
    js_read(vm->target, symbol + hs_offset(vm, HS_SYMBOL_BODY, error), bytes, length, error);
    if (strlen(bytes) != length)
        js_corrupt(error, "there is no name at 0x%" PRIx64, symbol);
    if (*error)
        return NULL;
    return js_is_plain(bytes) ? g_steal_pointer(&bytes) : js_from_modified_utf8(bytes);
}

const char *hs_symbol(struct hs_vm *vm, uint64_t symbol, js_error **error)
{
    const char *known = hs_cached(vm->caches.symbols, symbol);
    if (known)
        return known;
    char *text = read_text(vm, symbol, error);
    return text ? hs_remember(vm->caches.symbols, symbol, js_arena_take(&vm->runtime.arena, text),
                              error)
                : "";
}

bool hs_symbol_holds(struct hs_vm *vm, uint64_t symbol)
{
    g_autoptr(js_error) error = NULL;
    g_autofree char *text = read_text(vm, symbol, &error);
    return text && g_strcmp0(text, hs_cached(vm->caches.symbols, symbol)) == 0;
}

uint64_t hs_pool_slot(const struct hs_vm *vm, uint64_t pool, uint32_t index, js_error **error)
{
    if (index == 0 || index >= hs_get(vm, pool, HS_POOL_LENGTH, error))
        js_corrupt(error, "the constant pool at 0x%" PRIx64 " has no entry %u", pool, index);
    return pool + hs_sizeof(vm, HS_SIZEOF_CONSTANT_POOL, error) + (uint64_t)index * JS_WORD;
}

const char *hs_pool_symbol(struct hs_vm *vm, uint64_t pool, uint32_t index, js_error **error)
{
    return hs_symbol(vm, js_read_word(vm->target, hs_pool_slot(vm, pool, index, error), error),
                     error);
}
