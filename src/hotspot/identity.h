/* Tells apart the blobs, and the Methods, that have had one address. See js_sampling. */
#pragma once

#include "hotspot/vm.h"

struct js_identity hs_identify_code(const struct js_code *model);
struct js_identity hs_identify_method(const struct js_method *model);
void hs_identify_frames(const struct js_runtime *runtime, struct js_target *target,
                        const GArray *stacks, GArray *identities);
