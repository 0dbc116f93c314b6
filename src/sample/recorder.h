/* Walks samples, a batch at a time, into a profile. */
#pragma once

#include "sample/profile.h"
#include "walk/walker.h"

struct js_recorder;

/* The recorder uses WALKER and its runtime's look until it is destroyed. */
struct js_recorder *js_recorder_create(struct js_walker *walker, struct js_profile *profile,
                                       bool splits_by_thread, js_error **error);
void js_recorder_destroy(struct js_recorder *recorder);

/* Takes samples for up to a tenth of a second, and no longer than MOST microseconds. */
bool js_recorder_step(struct js_recorder *recorder, gint64 most, js_error **error);
