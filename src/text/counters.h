/* The output of `jitscope counters`, as text or JSON. */
#pragma once

#include "jet/vm.h"

/* CODES are js_codes of a JET runtime. */
bool js_append_counters(GString *out, struct js_runtime *runtime, const GPtrArray *codes,
                        unsigned options, js_error **error);
