/* Fields, elements and strings, alike for objects in the heap and eliminated ones. */
#pragma once

#include "model/value.h"

struct js_object {
    struct js_runtime *runtime;
    const struct js_class *class;
    size_t count; /* of fields or elements */
    uint64_t address;
    const struct jitscope_eliminated *eliminated;
};

/* Fails on null, an unavailable value or a damaged object. */
bool js_object_open(struct js_runtime *runtime, struct jitscope_value value,
                    struct js_object *object, js_error **error);

struct jitscope_value js_object_member(const struct js_object *object, size_t index);

/* The field NAME that the most derived class declares. Unavailable if there is none. */
struct jitscope_value js_object_field(const struct js_object *object, const char *name);
/* The same, in one step from a value that may be null or unavailable. */
struct jitscope_value js_field_of(struct js_runtime *runtime, struct jitscope_value value,
                                  const char *name);

bool js_class_extends(const struct js_class *class, const char *name);
bool js_object_is_string(const struct js_object *object);
/* Appends at most LIMIT of the string's chars, and gives the number that it has. */
bool js_object_string(const struct js_object *string, size_t limit, GString *out, size_t *length,
                      js_error **error);

static inline struct jitscope_value js_reference(uint64_t address)
{
    return (struct jitscope_value){JITSCOPE_REFERENCE, .as.address = address};
}

/* 0 unless VALUE refers to an object in the heap. */
static inline uint64_t js_address_of(struct jitscope_value value)
{
    return value.kind == JITSCOPE_REFERENCE ? value.as.address : 0;
}
