/* Call frame information, for frames that have called something. */
#pragma once

#include "dwarf/producer.h"

/* FUNCTIONS are js_functions. Adds to the open unit. */
void js_add_frame_rules(struct js_producer *producer, const GArray *functions);
