/* Reads the layout of a module's C and C++ structures from the DWARF in its file. */
#pragma once

#include "target/module.h"

/*
 * A member to find in the structure TYPE or its base classes. If TYPE is nullptr, NAME is that of a
 * global variable or a static member.
 */
struct js_member {
    const char *type, *name;

    bool is_found;
    uint64_t offset; /* for a variable, its address */
    uint64_t size, type_size;
};

/* Fills in every one of MEMBERS, or fails and names one that is missing. */
bool js_find_members(struct js_target *target, const struct js_module *module,
                     struct js_member *members, size_t count, js_error **error);

/* OBJECT is 0 for a variable. */
static inline uint64_t js_read_member(struct js_target *target, uint64_t object,
                                      const struct js_member *member, js_error **error)
{
    return js_read_unsigned(target, object + member->offset, MIN(member->size, JS_WORD), error);
}
