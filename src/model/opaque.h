/*
 * The operations of a runtime that has only compiled frames and kernel threads, and that knows
 * where its references are but not what they point to.
 */
#pragma once

#include "model/runtime.h"

/* Gives each operation that OPS lacks, of those on threads, classes and objects, such a default. */
void js_add_opaque_ops(struct js_runtime_ops *ops);
