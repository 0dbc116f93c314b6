/* The info block: a header, the address of each bytecode, and the list of counters. */
#pragma once

#include "jet/method.h"

constexpr int JET_MAGIC = 0x2E4A4554;
constexpr int JET_MAX_BLOCK = 4 << 20;

/* Fills METHOD's block, addresses and counters, and checks all that needs nothing else. */
bool jet_parse_block(jitscope_jet_method *method, const void *bytes, size_t size, js_error **error);

/* The size of a method's frame can be no less than this. */
int32_t jet_smallest_frame(const struct jet_cpu *cpu);

/* The bytes of a GC map that has BITS bits. */
static inline int32_t jet_map_size(uint32_t bits)
{
    return (int32_t)((bits + JET_MAP_BITS - 1) / JET_MAP_BITS * sizeof(uint32_t));
}

static inline uint32_t jet_counter_offset(uint32_t entry)
{
    return entry & 0xFFFFFF;
}

static inline uint32_t jet_counter_size(uint32_t entry)
{
    return entry >> 24;
}
