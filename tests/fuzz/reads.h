/* Sees each read of a target's memory, to the byte. Link with --wrap=js_read. */
#pragma once

#include "target/target.h"

/* The program defines this. It may change BYTES, and returns whether it needs to see more reads. */
bool on_read(uint64_t address, uint8_t *bytes, size_t size);

/* Tells apart the places in the decoder that read. Call it from on_read(). */
uint64_t reading_site(void);

/* Without this, some reads take a short cut past on_read(). */
static inline void expose_reads(struct js_target *target)
{
    memset(target->recent, 0, sizeof target->recent);
}
