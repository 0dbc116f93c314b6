/*
 * Parses a method's info block, which has a header, the native address of each bytecode and a list
 * of counters, and derives the frame's layout. Mirrors MethodInfoBlock in vm/jitrino/src/jet/mib.h,
 * and StackFrame in sframe.h.
 */
#pragma once

#include "jet/method.h"

constexpr int JET_MAGIC = 0x2E4A4554;
constexpr int JET_MAX_BLOCK = 4 << 20;

/* Fills METHOD's block, addresses and counters, and checks the block against itself. */
bool jet_parse_block(jitscope_jet_method *method, const void *bytes, size_t size, js_error **error);

/* Returns the size of the smallest frame that JET can make. */
int32_t jet_min_frame_size(const struct jet_cpu *cpu);

/* The size in bytes of a GC map that has BITS bits. */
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
