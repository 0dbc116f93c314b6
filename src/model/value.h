/* Reads Java values from their locations. */
#pragma once

#include "model/runtime.h"

struct jitscope_eliminated {
    const struct js_eliminated *object;
    const struct js_frame *frame;
};

static inline bool js_is_reference(const char *descriptor)
{
    return descriptor[0] == 'L' || descriptor[0] == '[';
}

static inline struct jitscope_value js_unavailable(const char *reason)
{
    return (struct jitscope_value){JITSCOPE_UNAVAILABLE, .as.reason = reason};
}

static inline struct jitscope_value js_failed_value(struct js_runtime *runtime,
                                                    const js_error *error)
{
    return js_unavailable(js_arena_string(&runtime->epoch->arena, error->message));
}

/* Returns the number of bytes that a value of this type and encoding occupies. */
size_t js_value_size(const struct js_runtime *runtime, const char *descriptor,
                     enum js_encoding encoding);

/*
 * Converts BITS to a value. TYPE is the first letter of a descriptor. For a reference, BITS must be
 * a plain address.
 */
struct jitscope_value js_primitive(uint64_t bits, char type, enum js_encoding encoding);

/*
 * Resolves whatever in LOCATION depends on FRAME and cannot be left to a debugger. The result is
 * never JS_MERGED, never has distrust_zero set, and needs no forwarding if it is a reference.
 */
struct js_location js_location_resolve(struct js_runtime *runtime, const struct js_frame *frame,
                                       const struct js_location *location, const char *descriptor);

struct jitscope_value js_location_read_resolved(struct js_runtime *runtime,
                                                const struct js_frame *frame,
                                                const struct js_location *location,
                                                const char *descriptor);
/* Resolves LOCATION and reads it. For a variable, call js_frame_read_variable() instead. */
struct jitscope_value js_location_read(struct js_runtime *runtime, const struct js_frame *frame,
                                       const struct js_location *location, const char *descriptor);

/* Reads the field or element that is stored at ADDRESS. */
struct jitscope_value js_load(struct js_runtime *runtime, uint64_t address, const char *descriptor);
