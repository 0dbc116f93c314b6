/*
 * Placements as DWARF location expressions.
 *
 * Where GDB can follow references, a variable is shaped like a field, so that the two compare
 * equal: it is compressed if fields are, and an array is a pointer to its first element. While a
 * collector can leave references stale, they are plain addresses that only the printers follow.
 */
#pragma once

#include "dwarf/description.h"
#include "model/heap.h"

static inline bool js_can_follow_references(struct js_runtime *runtime)
{
    return !js_references_move(runtime);
}

/* Only an array's own class tells whether it is flat, and a debugger goes by the declared one. */
static inline bool js_can_index(struct js_runtime *runtime, const char *descriptor)
{
    return descriptor[0] == '[' && js_can_follow_references(runtime) &&
           !(runtime->has_flat_arrays && descriptor[1] == 'L');
}

/* Has the runtime keep all else that expressions need of the target, so that it may run on. */
void js_read_ahead_for_expressions(struct js_runtime *runtime);

/* The size that the debugger's type for a part of an eliminated object has. */
size_t js_placement_size(struct js_runtime *runtime, const struct js_placement *placement,
                         const char *descriptor);

/* Appends nothing for a value that is nowhere. */
void js_append_expression(GByteArray *out, struct js_runtime *runtime,
                          const struct js_placement *placement, const char *descriptor);

void js_append_operation(GByteArray *out, guint8 code);
void js_append_with_unsigned(GByteArray *out, guint8 code, uint64_t operand);
void js_append_register_plus(GByteArray *out, const struct js_arch *arch, int reg, int64_t offset);
/* These two replace the top of the stack: a reference as fields hold it, and an array's address. */
void js_append_decompression(GByteArray *out, const struct js_runtime *runtime);
bool js_append_first_element(GByteArray *out, struct js_runtime *runtime,
                             const char *array_descriptor);
