/* Writes call frame information (.debug_frame) for frames that are in a call. */
#pragma once

#include "dwarf/producer.h"

/* Adds a CIE, and FDEs for these js_functions, to the open unit. */
void js_add_frame_rules(struct js_producer *producer, const GArray *functions);
