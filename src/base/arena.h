/* An arena allocates memory that is freed all at once. A zeroed arena is ready for use. */
#pragma once

#include <glib.h>

struct js_arena {
    struct js_arena_block *newest, *spare;
    char *next;
    size_t left, total;
};

/* Returns uninitialized memory. */
[[gnu::returns_nonnull]] void *js_arena_reserve(struct js_arena *arena, size_t size);
/* Returns zeroed memory. */
[[gnu::malloc, gnu::returns_nonnull]] void *js_arena_alloc(struct js_arena *arena, size_t size);
#define js_arena_new(arena, type, count) ((type *)js_arena_alloc(arena, sizeof(type) * (count)))

void *js_arena_copy(struct js_arena *arena, const void *bytes, size_t size);
const char *js_arena_string(struct js_arena *arena, const char *text);
/* Moves TEXT, which GLib allocated, into the arena. */
const char *js_arena_take(struct js_arena *arena, char *text);
#define js_arena_printf(arena, ...) js_arena_take(arena, g_strdup_printf(__VA_ARGS__))

/* Frees every allocation and every block. */
void js_arena_clear(struct js_arena *arena);
/* Frees every allocation but keeps the blocks for reuse, which saves their page faults. */
void js_arena_reset(struct js_arena *arena);

/* Copies the elements of ARRAY into the arena. */
static inline void *js_arena_array(struct js_arena *arena, GArray *array)
{
    return js_arena_copy(arena, array->data, (size_t)array->len * g_array_get_element_size(array));
}

/* Converts an address or number to a GHashTable key or value. */
static inline gpointer js_key(guint64 number)
{
    return GSIZE_TO_POINTER(number); // NOLINT(performance-no-int-to-ptr)
}

/* This is a multiplicative hash, so take a table index from the top bits of the result. */
static inline guint64 js_hash(guint64 number)
{
    return number * 0x9E37'79B9'7F4A'7C15;
}
