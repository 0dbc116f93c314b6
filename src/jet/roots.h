/* The GC maps that compiled code keeps in its frame. */
#pragma once

#include "jet/frame.h"

/* Whether the maps say that SLOT holds a reference. They are good only at calls. */
bool jet_is_marked(const struct jet_activation *activation, unsigned slot, js_error **error);
