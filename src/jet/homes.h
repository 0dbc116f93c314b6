/* Where each local lives. The block does not say, so the compiler's choices are made again. */
#pragma once

#include "jet/method.h"

/* Fills METHOD's slots. It needs its block and its flow. */
bool jet_assign_homes(jitscope_jet_method *method, js_error **error);

static inline bool jet_is_wide(unsigned type)
{
    return type & (JS_FROM_LONG | JS_FROM_DOUBLE);
}
