/* Gives each variable of a site its location. */
#pragma once

#include "hotspot/site.h"

void hs_describe_site(struct js_runtime *runtime, struct js_site *site);
