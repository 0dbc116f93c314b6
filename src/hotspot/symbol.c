#include "hotspot/symbol.h"

#include "base/escape.h"
#include "java/names.h"

/* Returns the Symbol's modified UTF-8, which is valid until the next call. */
static const char *peek_text(struct hs_vm *vm, uint64_t symbol, js_error **error)
{
    size_t length = (uint16_t)hs_get(vm, symbol, HS_SYMBOL_LENGTH, error);
    char *bytes = vm->symbol_text;
    js_read(vm->target, symbol + hs_offset(vm, HS_SYMBOL_BODY, error), bytes, length, error);
    bytes[length] = '\0';
    if (strlen(bytes) != length)
        js_corrupt(error, "there is no name at 0x%" PRIx64, symbol);
    return *error ? nullptr : bytes;
}

const char *hs_symbol(struct hs_vm *vm, uint64_t symbol, js_error **error)
{
    struct js_arena *arena = &vm->runtime.epoch->arena;
    const char *text = hs_cache_lookup(hs_caches(vm)->symbols, symbol);
    if (text)
        return text;
    const char *bytes = peek_text(vm, symbol, error);
    if (!bytes)
        return "";
    text = js_is_plain(bytes) ? js_arena_string(arena, bytes)
                              : js_arena_take(arena, js_from_modified_utf8(bytes));
    return hs_cache_insert(hs_caches(vm)->symbols, symbol, text, error);
}

bool hs_symbol_is_unchanged(struct hs_vm *vm, uint64_t symbol)
{
    g_autoptr(js_error) error = nullptr;
    const char *bytes = peek_text(vm, symbol, &error);
    g_autofree char *decoded =
        bytes && !js_is_plain(bytes) ? js_from_modified_utf8(bytes) : nullptr;
    return bytes && g_strcmp0(decoded ? decoded : bytes,
                              hs_cache_lookup(hs_caches(vm)->symbols, symbol)) == 0;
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
