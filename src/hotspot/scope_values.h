/*
 * Decodes the ScopeValues and MonitorValues in compiled code's debug info, which say where each
 * local, operand and monitor is. Mirrors code/debugInfo.cpp and code/location.hpp.
 */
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

/*
 * Appends the hs_values of the list at OFFSET in the scope data. Read a site's list of objects
 * first, since its other lists refer to those objects by id.
 */
void hs_read_values(struct hs_value_reader *reader, uint32_t offset, GArray *values);
/* Appends the js_monitors of the list at OFFSET. */
void hs_read_monitors(struct hs_value_reader *reader, uint32_t offset, GArray *monitors);

/* The location of local 0 in the list at OFFSET, if that local refers to an allocated object. */
struct js_location hs_receiver(struct hs_vm *vm, const struct hs_code *code, uint32_t offset);

/* The location of the value of type DESCRIPTOR that starts at item INDEX of VALUES. */
struct js_location hs_typed_location(const GArray *values, size_t index, const char *descriptor);
