// A mock of DRLVM's three libraries. It has their names for the structures and members that a
// reader needs. Their order and padding are its own, and -DPADDING moves them, as a debug build
// does.
#pragma once

#include <cstddef>
#include <cstdint>

#ifndef PADDING
#define PADDING 1
#endif

struct HyThread {
    char padding[PADDING];
    char java_status;
    HyThread *next;
};

void attach_to_group(HyThread *thread);
void add_to_lookup_table(void *code, size_t size, void *chunk);
