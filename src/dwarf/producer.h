/* Compilation units by libdwarf's producer, which makes one at a time. Errors are sticky. */
#pragma once

#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>
#ifdef HAVE_LIBDWARF_LIBDWARFP_H
#include <libdwarf/libdwarfp.h>
#endif

#include "base/error.h"

struct js_section {
    char *name;
    GByteArray *bytes;
};

struct js_producer {
    GPtrArray *sections; /* of js_sections: the finished units */
    /* Two of those, which libdwarf's producer does not write. */
    GByteArray *location_lists, *ranges;
    uint64_t start, end; /* of all the code */
    unsigned file_serial, unit_count;
    js_error **error;

    /* Of the open unit. */
    Dwarf_P_Debug dwarf;
    /* libdwarf gives a 4-byte section offset as many bytes as a pointer has: this one has 4. */
    Dwarf_P_Debug narrow_dwarf;
    Dwarf_P_Die unit;
    bool has_code;
};

/* FILE_SERIAL must differ from that of any other file in the debugger. */
void js_producer_init(struct js_producer *producer, unsigned file_serial, js_error **error);
void js_producer_clear(struct js_producer *producer);

/* A unit that HAS_CODE has the ranges that are added until its end. */
void js_producer_begin_unit(struct js_producer *producer, bool has_code);
void js_producer_add_range(struct js_producer *producer, uint64_t start, uint64_t end);
void js_producer_end_unit(struct js_producer *producer);

/* Makes a libdwarf call, whose last argument is left off, unless there was an error before. */
#define JS_DWARF_CALL(producer, function, ...)                                                     \
    do {                                                                                           \
        Dwarf_Error failure = nullptr;                                                             \
        if (!*(producer)->error && function(__VA_ARGS__, &failure) == DW_DLV_ERROR)                \
            js_fail((producer)->error, JITSCOPE_ERROR_SYSTEM, "libdwarf failed: %s",               \
                    dwarf_errmsg(failure));                                                        \
    } while (0)

/* NAME, which may be nullptr, is made printable. */
Dwarf_P_Die js_die(struct js_producer *producer, Dwarf_P_Die parent, Dwarf_Tag tag,
                   const char *name);
void js_die_number(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                   uint64_t number);
void js_die_flag(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute);
void js_die_reference(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                      Dwarf_P_Die other);
/* TYPE is nullptr for void. */
void js_die_type(struct js_producer *producer, Dwarf_P_Die die, Dwarf_P_Die type);
void js_die_range(struct js_producer *producer, Dwarf_P_Die die, uint64_t start, uint64_t end);
void js_die_expression(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                       const GByteArray *expression);
void js_die_section_offset(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                           uint64_t offset);

/* Appends the start of an entry to a location or range list. Two zeros end a list. */
void js_append_range(GByteArray *list, uint64_t start, uint64_t end);
