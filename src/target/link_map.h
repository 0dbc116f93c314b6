/* Lists the loaded files from the dynamic loader's link map, if the kernel's list is missing. */
#pragma once

#include "target/target.h"

/* Calls js_target_add_mapping() for the program that is loaded at START, and for its libraries. */
void js_add_mappings_from_link_map(struct js_target *target, uint64_t start, const char *program);
