/*
 * Reads the tables in which libjvm exports the layout of its own types and the values of its
 * constants. Mirrors runtime/vmStructs.cpp.
 */
#pragma once

#include "target/target.h"

struct hs_field {
    const char *name; /* Type::_field */
    bool is_present;
    uint8_t width;
    uint64_t offset; /* the address, for a static field */
};

struct hs_vmstructs;

/* Finds the module that exports the tables, and reads them. */
struct hs_vmstructs *hs_vmstructs_read(struct js_target *target, js_error **error);
void hs_vmstructs_free(struct hs_vmstructs *vmstructs);

/*
 * NAME is Type::_field, and Type's superclasses are searched too. If the field is absent, the
 * result points at NAME, which must outlive it.
 */
struct hs_field hs_vmstructs_field(const struct hs_vmstructs *vmstructs, const char *name);
/* Returns 0 if there is no such type. */
uint64_t hs_vmstructs_size(const struct hs_vmstructs *vmstructs, const char *type);
int64_t hs_vmstructs_constant(const struct hs_vmstructs *vmstructs, const char *name,
                              int64_t if_absent);

static inline bool hs_fail_starting(const struct js_target *target, js_error **error)
{
    return js_fail(error, JITSCOPE_ERROR_NOT_READY,
                   "the JVM in %s is still starting and runs no Java code yet%s",
                   target->description, target->is_live ? ". Try again in a moment" : "");
}
