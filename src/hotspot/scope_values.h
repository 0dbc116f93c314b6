/* The lists of values in compiled code's debug info. */
#pragma once

#include "hotspot/site.h"

/* A location, and how much the debug info says of its type. */
struct hs_value {
    struct js_location location;
    enum { HS_UNTYPED, HS_32_BITS, HS_64_BITS, HS_REFERENCE, HS_MARKER } shape;
};

struct hs_value_reader {
    struct hs_vm *vm;
    const struct hs_code *code;
    GHashTable *objects; /* of hs_value, by id */
    unsigned depth;
    js_error **error;
};

/* Appends the hs_values at OFFSET. A site's objects must be read before its other lists. */
void hs_read_values(struct hs_value_reader *reader, uint32_t offset, GArray *values);
/* Appends js_monitors. */
void hs_read_monitors(struct hs_value_reader *reader, uint32_t offset, GArray *monitors);

/* The first of the locals at OFFSET, if it is a reference to an allocated object. */
struct js_location hs_receiver(struct hs_vm *vm, const struct hs_code *code, uint32_t offset);

/* The location of a value of this type that starts at item INDEX. */
struct js_location hs_typed_location(const GArray *values, size_t index, const char *descriptor);
