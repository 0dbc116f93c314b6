/* A cursor reads untrusted bytes. Past the end it yields zeros and sets OVERRUN for the caller. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct js_cursor {
    const uint8_t *bytes;
    size_t size, position;
    bool overrun;
};

static inline uint8_t js_cursor_byte(struct js_cursor *cursor)
{
    if (cursor->position < cursor->size)
        return cursor->bytes[cursor->position++];
    cursor->overrun = true;
    return 0;
}

static inline uint64_t js_cursor_little(struct js_cursor *cursor, unsigned width)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < width; i++)
        value |= (uint64_t)js_cursor_byte(cursor) << (8 * i);
    return value;
}

static inline uint64_t js_cursor_big(struct js_cursor *cursor, unsigned width)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < width; i++)
        value = value << 8 | js_cursor_byte(cursor);
    return value;
}

static inline size_t js_cursor_left(const struct js_cursor *cursor)
{
    return cursor->position < cursor->size ? cursor->size - cursor->position : 0;
}
