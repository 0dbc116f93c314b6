/*
 * Reads the fields, elements and text of Java objects. One interface serves objects in the heap and
 * objects whose allocation the compiler eliminated. A member is a field or an array element.
 */
#pragma once

#include "model/value.h"

struct js_object {
    struct js_runtime *runtime;
    const struct js_class *class;
    size_t count; /* of fields or elements */
    uint64_t address;
    const struct jitscope_eliminated *eliminated;
};

/* A value, and the address that it was read from. The address is 0 if there is none. */
struct js_lvalue {
    struct jitscope_value value;
    uint64_t address;
    bool is_recovered; /* a dead variable, whose value was proved equal to another */
};

/* Fails on null, an unavailable value or a damaged object. */
bool js_object_open(struct js_runtime *runtime, struct jitscope_value value,
                    struct js_object *object, js_error **error);

struct jitscope_value js_object_member(const struct js_object *object, size_t index);

/* The index of the instance field NAME that the most derived class declares, or SIZE_MAX. */
size_t js_field_index(const struct js_class *class, const char *name);
/* The field NAME that the most derived class declares. Unavailable if there is none. */
struct jitscope_value js_object_field(const struct js_object *object, const char *name);
/* Like js_object_field(), but opens VALUE first. Unavailable if VALUE is null or unavailable. */
struct jitscope_value js_field_of(struct js_runtime *runtime, struct jitscope_value value,
                                  const char *name);

/* Reads the static field NAME of CLASS or a superclass. Returns false if there is no such field. */
bool js_static_field(struct js_runtime *runtime, const struct js_class *class, const char *name,
                     struct js_lvalue *result);

/*
 * Upcasts OBJECT to the class NAME, so that no field of a subclass hides one of that class. Returns
 * false if OBJECT is not an instance of NAME.
 */
bool js_object_as(struct js_object *object, const char *name);
/* Whether OBJECT has an instance field NAME. */
bool js_object_has(const struct js_object *object, const char *name);

/* Finds the heap object that contains ADDRESS, by scanning a limited way back for its header. */
bool js_object_containing(struct js_runtime *runtime, uint64_t address, struct js_object *object);
/* Returns the index of the member that contains ADDRESS, or OBJECT's count if there is none. */
size_t js_object_index_at(const struct js_object *object, uint64_t address);
/* Where a member of an object in the heap is stored. */
uint64_t js_member_address(const struct js_object *object, size_t index);

/* The offset of the first element in arrays whose elements have this size. */
uint32_t js_array_base(struct js_runtime *runtime, size_t element_size, js_error **error);

bool js_class_extends(const struct js_class *class, const char *name);
bool js_object_is_string(const struct js_object *object);
/*
 * Appends to CHARS at most LIMIT uint16_t chars of a String or AbstractStringBuilder, from index
 * FIRST on. *LENGTH is the full length.
 */
bool js_object_chars(const struct js_object *string, size_t first, size_t limit, GArray *chars,
                     size_t *length, js_error **error);
/* Does the same from index 0 on, but appends UTF-8. */
bool js_object_string(const struct js_object *string, size_t limit, GString *out, size_t *length,
                      js_error **error);
/*
 * Returns a String's text in the epoch's arena. Longer text is cut after LIMIT chars, and ends with
 * CUT_MARK. Returns nullptr if VALUE is not a String, or is unreadable.
 */
const char *js_string_of(struct js_runtime *runtime, struct jitscope_value value, size_t limit,
                         const char *cut_mark);

static inline struct jitscope_value js_reference(uint64_t address)
{
    return (struct jitscope_value){JITSCOPE_REFERENCE, .as.address = address};
}

/* Returns 0 unless VALUE refers to an object in the heap. */
static inline uint64_t js_address_of(struct jitscope_value value)
{
    return value.kind == JITSCOPE_REFERENCE ? value.as.address : 0;
}
