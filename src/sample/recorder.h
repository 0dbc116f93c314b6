/* Walks samples, a batch at a time, into a profile. */
#pragma once

#include "jitscope_profile.h"
#include "profile/profile.h"
#include "sample/source.h"
#include "walk/walker.h"

struct js_recorder;

/* WALKER must outlive the recorder. Several may share one PROFILE. OPTIONS are
 * jitscope_record_options. */
struct js_recorder *js_recorder_create(struct js_walker *walker, const struct js_source_type *type,
                                       struct js_profile *profile, unsigned options,
                                       js_error **error);
void js_recorder_destroy(struct js_recorder *recorder);

/* Takes samples for up to a tenth of a second, and no longer than MOST microseconds. */
bool js_recorder_step(struct js_recorder *recorder, gint64 most, js_error **error);
bool js_recorder_has_ended(const struct js_recorder *recorder);
/* Counts the last samples, and the time that had none. No step may follow. */
bool js_recorder_finish(struct js_recorder *recorder, js_error **error);
