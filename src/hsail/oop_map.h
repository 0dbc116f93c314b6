/*
 * Decodes a kernel's oop map: the Java int[] that says which $d registers and stack slots hold
 * references at each pc offset. Mirrors src/gpu/hsail/vm/gpu_hsail_OopMapHelper.hpp in Graal's
 * HotSpot of 2014.
 */
#pragma once

#include "arch/registers.h"
#include "base/error.h"

constexpr int HSAIL_SLOT_HEADER = 16;
constexpr int HSAIL_MAX_BYTES = 256 << 20;

/* How many $s registers, $d registers and stack slots each frame of a kernel saves. */
struct hsail_counts {
    int8_t s, d;
    int16_t stack;
};

struct hsail_oop_map {
    struct hsail_counts counts;
    uint32_t *elements;
    GHashTable *rows; /* each row's bitmap, by pc offset; nullptr if there is no map */
};

void hsail_oop_map_clear(struct hsail_oop_map *map);

/* Returns the size of a slot in bytes, or 0 if a count is negative. */
int32_t hsail_span(struct hsail_counts counts);

bool hsail_oop_map_parse(const void *elements, size_t size, struct hsail_oop_map *map,
                         js_error **error);
/* Reads the array that the JNI reference HANDLE names. Fails unless its counts fit SPAN. */
bool hsail_oop_map_read(const struct js_memory *memory, uint64_t handle, int32_t span,
                        struct hsail_oop_map *map, js_error **error);

/*
 * Returns a bitmap of the $d registers and then the stack slots, or nullptr if PC_OFFSET has none.
 */
const uint32_t *hsail_oop_map_row(const struct hsail_oop_map *map, int32_t pc_offset);
