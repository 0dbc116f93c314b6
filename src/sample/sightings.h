/*
 * Remembers when each piece of code and each method was first seen at its address. If nothing that
 * a sample ran can have been freed by then, the sample ran that very code, however much has been
 * freed since. Sightings outlive the epoch.
 */
#pragma once

#include "sample/unloading.h"

struct js_sightings;

struct js_sightings *js_sightings_create(void);
void js_sightings_destroy(struct js_sightings *sightings);

/*
 * Notes that WHAT was at its address at or before the steps NOW. Returns the steps of its first
 * sighting.
 */
struct js_unloading_steps js_sight(struct js_sightings *sightings, struct js_identity what,
                                   struct js_unloading_steps now);
