/*
 * Reads the tables of a library that JDK 11's jaotc made. Each table is found through a dynamic
 * symbol. Mirrors JDK 11's aot/aotCodeHeap.hpp.
 */
#pragma once

#include "hotspot/vm.h"
#include "target/module.h"

enum hs_section {
    HS_TEXT,
    HS_NAMES,
    HS_CLASSES,
    HS_METHOD_RECORDS,
    HS_STUB_RECORDS,
    HS_AOT_METADATA,
    HS_AOT_HEADER,
    HS_SCOPE_SLOTS,
    HS_CLASS_SLOTS,
    HS_STATES,
    HS_SECTION_COUNT
};

/* One method or stub: HotSpot's AOTMethodOffsets. */
struct hs_aot_record {
    uint32_t name, code, meta, first_slot; /* offsets in their sections */
    uint32_t slot_count, id;
};

struct hs_library {
    uint64_t heap;         /* the AOTCodeHeap; 0 if no JVM has loaded the library */
    struct js_range range; /* of its code */
    js_error *problem;     /* why the library cannot be read, or nullptr */
    struct js_range sections[HS_SECTION_COUNT];
    uint32_t class_count, code_count;
    GArray *records; /* of hs_aot_record, by address; nullptr until needed */
};

/* A method's class, name and descriptor. The name of a class or of a stub sets only CLASS. */
struct hs_aot_name {
    const char *class, *method, *descriptor;
};

/* ADDRESS is anywhere in the library. */
bool hs_library_init(struct hs_vm *vm, struct hs_library *library, uint64_t address,
                     js_error **error);
void hs_library_clear(struct hs_library *library);

const GArray *hs_library_records(struct hs_vm *vm, struct hs_library *library, js_error **error);

/* The address of SIZE bytes at OFFSET, which must lie inside SECTION. */
uint64_t hs_section_address(const struct hs_library *library, enum hs_section section,
                            uint64_t offset, uint64_t size, js_error **error);

/* The address of a dynamic symbol, or 0. */
uint64_t hs_library_symbol(struct hs_vm *vm, const struct hs_library *library, const char *name);

bool hs_library_name(struct hs_vm *vm, const struct hs_library *library, uint64_t offset,
                     struct hs_aot_name *name, js_error **error);

/* The Klass that the VM has stored in the library's GOT for a class DESCRIPTOR, or 0. */
uint64_t hs_library_class(struct hs_vm *vm, const struct hs_library *library,
                          const char *descriptor);
