/* From locations to values. */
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

/* The bytes that a value of this type takes. */
size_t js_value_size(const struct js_runtime *runtime, const char *descriptor,
                     enum js_encoding encoding);

/* TYPE is the first letter of a descriptor. A reference is taken as an address. */
struct jitscope_value js_primitive(uint64_t bits, char type, enum js_encoding encoding);

/*
 * Makes the decisions that depend on FRAME and that a debugger cannot make. The result is never a
 * choice, and has no zero to distrust and no reference to forward.
 */
struct js_location js_location_resolve(struct js_runtime *runtime, const struct js_frame *frame,
                                       const struct js_location *location, const char *descriptor);

struct jitscope_value js_location_read_resolved(struct js_runtime *runtime,
                                                const struct js_frame *frame,
                                                const struct js_location *location,
                                                const char *descriptor);
/* Both steps at once. For a variable, call js_frame_read_variable() instead. */
struct jitscope_value js_location_read(struct js_runtime *runtime, const struct js_frame *frame,
                                       const struct js_location *location, const char *descriptor);

/* The field or element that is stored at ADDRESS. */
struct jitscope_value js_load(struct js_runtime *runtime, uint64_t address, const char *descriptor);
