/*
 * Records one JVM: takes batches from a source, decodes them and counts their stacks in a profile.
 */
#pragma once

#include "jitscope_profile.h"
#include "profile/profile.h"
#include "sample/source.h"
#include "walk/walker.h"

struct js_recorder;

/*
 * WALKER must outlive the recorder. Several recorders may share one PROFILE. OPTIONS is a set of
 * jitscope_record_option.
 */
struct js_recorder *js_recorder_create(struct js_walker *walker, const struct js_source_type *type,
                                       struct js_profile *profile, unsigned options,
                                       js_error **error);
void js_recorder_destroy(struct js_recorder *recorder);

/* Takes and counts one batch. It waits for at most MAX_TIME microseconds, and at most 30 ms. */
bool js_recorder_step(struct js_recorder *recorder, gint64 max_time, js_error **error);
bool js_recorder_has_ended(const struct js_recorder *recorder);
/* Counts the last samples, and the time that had none. No step may follow. */
bool js_recorder_finish(struct js_recorder *recorder, js_error **error);
