/* The Java int[] that says which saved places hold references at each pc offset. */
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
    GHashTable *rows; /* their bit words, by pc offset; nullptr if there is no map */
};

void hsail_oop_map_clear(struct hsail_oop_map *map);

/* The bytes that a slot takes, or 0 if a count is negative. */
int32_t hsail_span(struct hsail_counts counts);

bool hsail_oop_map_parse(const void *elements, size_t size, struct hsail_oop_map *map,
                         js_error **error);
/* Reads the array that the JNI reference HANDLE names. It must be for slots of SPAN bytes. */
bool hsail_oop_map_read(const struct js_memory *memory, uint64_t handle, int32_t span,
                        struct hsail_oop_map *map, js_error **error);

/* nullptr if there is no row for PC_OFFSET. */
const uint32_t *hsail_oop_map_row(const struct hsail_oop_map *map, int32_t pc_offset);
