/*
 * Decodes relocations, which mark the calls and polls in compiled code, and the objects and classes
 * that it embeds. Mirrors code/relocInfo.hpp.
 */
#pragma once

#include "hotspot/blob.h"

/* The values are those of relocInfo::relocType. */
enum hs_relocation_type {
    HS_RELOCATE_OOP = 1,
    HS_RELOCATE_VIRTUAL_CALL = 2,
    HS_RELOCATE_OPT_VIRTUAL_CALL = 3,
    HS_RELOCATE_STATIC_CALL = 4,
    HS_RELOCATE_RUNTIME_CALL = 6,
    HS_RELOCATE_POLL = 10,
    HS_RELOCATE_RETURN_POLL = 11,
    HS_RELOCATE_METADATA = 12,
};

struct hs_relocation {
    enum hs_relocation_type type;
    uint64_t pc;
};

/* Appends hs_relocations. */
bool hs_list_relocations(struct hs_vm *vm, const struct hs_code *code, GArray *relocations,
                         js_error **error);
