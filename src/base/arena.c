#include "base/arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* AddressSanitizer knows only the blocks, so the arena tells it which bytes of each are in use. */
#ifdef JS_SANITIZED
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
enum { RED_ZONE = 0 };
#endif

enum { FIRST_BLOCK = 64 * 1024, HUGE_PAGE = 2 * 1024 * 1024, ALIGNMENT = 8 };

struct js_arena_block {
    struct js_arena_block *older;
    size_t size;
};

static void free_block(struct js_arena_block *block)
{
    if (block->size < HUGE_PAGE)
        g_free(block);
    else
        g_aligned_free(block);
}

/* Returns a spare block of at least SIZE bytes, or nullptr. Frees the smaller ones on the way. */
static struct js_arena_block *take_spare(struct js_arena *arena, size_t size)
{
    for (struct js_arena_block *block; (block = arena->spare); free_block(block)) {
        arena->spare = block->older;
        if (block->size >= size)
            return block;
    }
    return nullptr;
}

/* Page faults take much of the time to read a big JVM, so big blocks ask for huge pages. */
static char *add_block(struct js_arena *arena, size_t size)
{
    struct js_arena_block *block = take_spare(arena, size);
    if (block) {
        size = block->size;
    } else if (size < HUGE_PAGE) {
        block = g_malloc(size);
    } else {
        size = (size + HUGE_PAGE - 1) & ~(size_t)(HUGE_PAGE - 1);
        block = g_aligned_alloc(1, size, HUGE_PAGE);
        madvise(block, size, MADV_HUGEPAGE);
    }
    *block = (struct js_arena_block){arena->newest, size};
    arena->newest = block;
    arena->total += size;
    arena->left = size - sizeof *block;
    ASAN_POISON_MEMORY_REGION(block + 1, arena->left);
    return (char *)(block + 1);
}

void *js_arena_reserve(struct js_arena *arena, size_t size)
{
    size_t span = (MAX(size, 1) + RED_ZONE + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (span > arena->left) {
        size_t block_size =
            arena->total < HUGE_PAGE / 4 ? MAX(arena->total, FIRST_BLOCK) : HUGE_PAGE;
        arena->next = add_block(arena, MAX(block_size, span + sizeof(struct js_arena_block)));
    }
    char *memory = arena->next;
    arena->next += span;
    arena->left -= span;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *js_arena_alloc(struct js_arena *arena, size_t size)
{
    return memset(js_arena_reserve(arena, size), 0, size);
}

void *js_arena_copy(struct js_arena *arena, const void *bytes, size_t size)
{
    void *copy = js_arena_reserve(arena, size);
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

void js_arena_reset(struct js_arena *arena)
{
    struct js_arena_block *spare = arena->spare;
    for (struct js_arena_block *block; (block = arena->newest); spare = block) {
        arena->newest = block->older;
        block->older = spare;
        ASAN_POISON_MEMORY_REGION(block + 1, block->size - sizeof *block);
    }
    *arena = (struct js_arena){.spare = spare};
}

void js_arena_clear(struct js_arena *arena)
{
    js_arena_reset(arena);
    for (struct js_arena_block *block; (block = arena->spare);) {
        arena->spare = block->older;
        free_block(block);
    }
}
