/* Placements as DWARF location expressions. */
#pragma once

#include "dwarf/description.h"

/* The size that the debugger's type for it has. A reference is always a whole address. */
size_t js_placement_size(const struct js_runtime *runtime, const struct js_placement *placement,
                         const char *descriptor);

/* Appends nothing for a value that is nowhere. */
void js_append_expression(GByteArray *out, const struct js_runtime *runtime,
                          const struct js_placement *placement, const char *descriptor);
