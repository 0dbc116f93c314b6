/*
 * The input is two bytes for the size of an oop map, the map, and a buffer. The whole input is also
 * read as a target's memory, with the buffer's handle leading to the map.
 */
#include <jitscope_hsail.h>

#include "fuzzer.h"

struct memory {
    const uint8_t *bytes;
    size_t size;
};

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    const struct memory *memory = context;
    bool is_inside = address <= memory->size && size <= memory->size - address;
    if (is_inside)
        memcpy(buffer, memory->bytes + address, size);
    return is_inside;
}

static void report(jitscope_error *error, struct jitscope_hsail **records)
{
    if (!error == !*records)
        abort();
    if (*records) {
        check_text(jitscope_hsail_report(*records, 0));
        check_text(jitscope_hsail_report(*records, JITSCOPE_JSON));
    }
    succeeds(error);
    jitscope_hsail_free(*records);
    *records = nullptr;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint16_t map_size;
    if (size < sizeof map_size)
        return 0;
    memcpy(&map_size, data, sizeof map_size);
    size_t start = sizeof map_size + map_size;
    if (start > size)
        return 0;
    struct jitscope_hsail *records = nullptr;
    report(jitscope_hsail_decode(data + start, size - start, data + sizeof map_size, map_size,
                                 &records),
           &records);
    report(jitscope_hsail_read(read_memory, &(struct memory){data, size}, start, &records),
           &records);
    return 0;
}
