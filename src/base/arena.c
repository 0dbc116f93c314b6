#include "base/arena.h"

#include <string.h>

enum { BLOCK_SIZE = 256 * 1024, ALIGNMENT = 8 };

static char *add_block(struct js_arena *arena, size_t size)
{
    arena->blocks = g_slist_prepend(arena->blocks, g_malloc0(size));
    return arena->blocks->data;
}

void *js_arena_alloc(struct js_arena *arena, size_t size)
{
    size = (MAX(size, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > BLOCK_SIZE / 4)
        return add_block(arena, size);
    if (size > arena->left) {
        arena->next = add_block(arena, BLOCK_SIZE);
        arena->left = BLOCK_SIZE;
    }
    char *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

void *js_arena_copy(struct js_arena *arena, const void *bytes, size_t size)
{
    void *copy = js_arena_alloc(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

const char *js_arena_string(struct js_arena *arena, const char *text)
{
    return js_arena_copy(arena, text, strlen(text) + 1);
}

const char *js_arena_take(struct js_arena *arena, char *text)
{
    g_autofree char *original = text;
    return js_arena_string(arena, original);
}

void js_arena_clear(struct js_arena *arena)
{
    g_slist_free_full(arena->blocks, g_free);
    *arena = (struct js_arena){0};
}
