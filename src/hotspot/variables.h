/*
 * Fills in the variables, operands and monitors of a site's scopes. Compiled code's debug info
 * gives their locations, and the interpreter's locals are at fixed offsets from a register.
 */
#pragma once

#include "hotspot/site.h"

void hs_describe_site(struct js_runtime *runtime, struct js_site *site);
