/* One compilation unit in libdwarf's producer, and the ELF file that holds it. Errors are sticky.
 */
#pragma once

#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>
#ifdef HAVE_LIBDWARF_LIBDWARFP_H
#include <libdwarf/libdwarfp.h>
#endif

#include "base/error.h"

struct js_producer {
    Dwarf_P_Debug dwarf;
    /* libdwarf gives a 4-byte section offset as many bytes as a pointer has: this one has 4. */
    Dwarf_P_Debug narrow_dwarf;
    Dwarf_P_Die unit;
    GPtrArray *section_names;
    /* libdwarf's producer does not write these two sections. */
    GByteArray *location_lists, *ranges;
    js_error **error;
};

bool js_producer_init(struct js_producer *producer, js_error **error);
/* START and END enclose all the code. */
bool js_producer_write(struct js_producer *producer, const char *path, uint64_t start,
                       uint64_t end);
void js_producer_clear(struct js_producer *producer);

/* Records a failure of a libdwarf call. */
bool js_producer_check(struct js_producer *producer, int result, const Dwarf_Error *failure);

/* NAME, which may be NULL, is made printable. */
Dwarf_P_Die js_die(struct js_producer *producer, Dwarf_P_Die parent, Dwarf_Tag tag,
                   const char *name);
void js_die_number(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                   uint64_t number);
void js_die_flag(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute);
void js_die_reference(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                      Dwarf_P_Die other);
/* TYPE is NULL for void. */
void js_die_type(struct js_producer *producer, Dwarf_P_Die die, Dwarf_P_Die type);
void js_die_range(struct js_producer *producer, Dwarf_P_Die die, uint64_t start, uint64_t end);
void js_die_expression(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                       const GByteArray *expression);
void js_die_section_offset(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                           uint64_t offset);

/* Appends the start of an entry to a location or range list. Two zeros end a list. */
void js_append_range(GByteArray *list, uint64_t start, uint64_t end);
