/*
 * Reads HotSpot's compressed streams, which hold debug info, oop maps, line tables and field
 * tables. Mirrors code/compressedStream.hpp and utilities/unsigned5.hpp.
 */
#pragma once

#include "hotspot/vm.h"

struct hs_stream {
    const struct hs_vm *vm;
    uint64_t at, end;
    js_error **error;
};

static inline uint8_t hs_stream_byte(struct hs_stream *stream)
{
    if (stream->at >= stream->end)
        js_corrupt(stream->error, "the table at 0x%" PRIx64 " ends too soon", stream->at);
    return js_read_u8(stream->vm->target, stream->at++, stream->error);
}

static inline uint32_t hs_stream_unsigned(struct hs_stream *stream)
{
    constexpr int MAX_BYTES = 5;
    constexpr int FIRST_CONTINUED = 192;
    uint32_t value = 0;
    for (int i = 0; i < MAX_BYTES; i++) {
        uint32_t byte = hs_stream_byte(stream);
        value += (byte - stream->vm->layout.rules.stream_excess) << (6 * i);
        if (byte < FIRST_CONTINUED)
            break;
    }
    return *stream->error ? 0 : value;
}

static inline int32_t hs_stream_signed(struct hs_stream *stream)
{
    uint32_t value = hs_stream_unsigned(stream);
    return (int32_t)((value >> 1) ^ -(value & 1));
}

/* Reads the length of a list. Each item takes at least a byte, which bounds a damaged length. */
static inline uint32_t hs_stream_count(struct hs_stream *stream)
{
    constexpr int MAX_ITEMS = 1 << 17;
    uint32_t count = hs_stream_unsigned(stream);
    if (count > MAX_ITEMS || count > stream->end - stream->at)
        js_corrupt(stream->error, "the list at 0x%" PRIx64 " is too long", stream->at);
    return *stream->error ? 0 : count;
}
