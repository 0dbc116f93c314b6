/* Writes a profile in each output format. A failed write shows in the FILE's error flag. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

typedef bool js_profile_writer(const struct js_profile *profile, FILE *file, js_error **error);

js_profile_writer js_write_folded, js_write_pprof, js_write_flame_graph;
