/*
 * Turns placements into DWARF location expressions.
 *
 * Where GDB can follow references, a variable has the same form as a field, so that the two compare
 * equal: a reference is compressed if fields are, and an array is a pointer to its first element.
 * While a collector can leave references stale, they are plain addresses that only the plugin's
 * pretty-printers follow.
 */
#pragma once

#include "dwarf/description.h"
#include "model/heap.h"

static inline bool js_can_follow_references(struct js_runtime *runtime)
{
    return !js_references_move(runtime);
}

/*
 * Whether GDB may index an array of this type. Only the array's runtime class tells whether it is
 * flat, and GDB knows only the declared type.
 */
static inline bool js_can_index(struct js_runtime *runtime, const char *descriptor)
{
    return descriptor[0] == '[' && js_can_follow_references(runtime) &&
           !(runtime->has_flat_arrays && descriptor[1] == 'L');
}

/* Array bases are all that expressions read from the target, which may run once they are cached. */
void js_cache_array_bases(struct js_runtime *runtime);

/* The size of the DWARF type for a member of an eliminated object. */
size_t js_placement_size(struct js_runtime *runtime, const struct js_placement *placement,
                         const char *descriptor);

/* Appends nothing for a value that is nowhere. */
void js_append_expression(GByteArray *out, struct js_runtime *runtime,
                          const struct js_placement *placement, const char *descriptor);

void js_append_operation(GByteArray *out, guint8 code);
void js_append_with_unsigned(GByteArray *out, guint8 code, uint64_t operand);
void js_append_register_plus(GByteArray *out, const struct js_arch *arch, int reg, int64_t offset);
/* Replaces the reference on top of the DWARF stack, encoded as in a field, by its address. */
void js_append_decompression(GByteArray *out, const struct js_runtime *runtime);
/* Replaces the array address on top of the DWARF stack by that of its first element. */
bool js_append_first_element(GByteArray *out, struct js_runtime *runtime,
                             const char *array_descriptor);
