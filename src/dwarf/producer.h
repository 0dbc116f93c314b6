/*
 * Wraps libdwarf's producer, which makes one compilation unit at a time, and joins the units'
 * sections. Errors are sticky: after the first, no more libdwarf calls are made.
 */
#pragma once

#include <libdwarf/dwarf.h>

#include "arch/arch.h"
#include "base/error.h"

struct js_section {
    char *name;
    GByteArray *bytes;
};

/* A debugging information entry. It lasts until its unit ends. */
struct js_die;

struct js_producer {
    const struct js_arch *arch;
    GPtrArray *sections; /* js_sections, which hold the finished units */
    /* .debug_loc and .debug_ranges, which libdwarf's producer does not write. */
    GByteArray *location_lists, *ranges;
    uint64_t start, end; /* of all the code */
    unsigned file_serial, unit_count;
    js_error **error;

    /* The state of the open unit. */
    struct js_libdwarf_unit *libdwarf;
    struct js_die *unit;
    bool has_code;
};

/* FILE_SERIAL must differ from that of every other file that the debugger has loaded. */
void js_producer_init(struct js_producer *producer, const struct js_arch *arch,
                      unsigned file_serial, js_error **error);
void js_producer_clear(struct js_producer *producer);

/* A unit that HAS_CODE covers the address ranges that are added before it ends. */
void js_producer_begin_unit(struct js_producer *producer, bool has_code);
void js_producer_add_range(struct js_producer *producer, uint64_t start, uint64_t end);
void js_producer_end_unit(struct js_producer *producer);

/* NAME, which may be nullptr, is made printable. */
struct js_die *js_die(struct js_producer *producer, struct js_die *parent, unsigned tag,
                      const char *name);
void js_die_number(struct js_producer *producer, struct js_die *die, unsigned attribute,
                   uint64_t number);
void js_die_flag(struct js_producer *producer, struct js_die *die, unsigned attribute);
void js_die_reference(struct js_producer *producer, struct js_die *die, unsigned attribute,
                      struct js_die *other);
/* TYPE is nullptr for void. */
void js_die_type(struct js_producer *producer, struct js_die *die, struct js_die *type);
void js_die_range(struct js_producer *producer, struct js_die *die, uint64_t start, uint64_t end);
void js_die_expression(struct js_producer *producer, struct js_die *die, unsigned attribute,
                       const GByteArray *expression);
void js_die_section_offset(struct js_producer *producer, struct js_die *die, unsigned attribute,
                           uint64_t offset);

/* Returns the file's number in the open unit's line table, which is not 0. */
uint64_t js_producer_add_file(struct js_producer *producer, const char *path);
/* Adds a sequence of one row, with is_stmt clear. With FILE 0 the sequence is empty. */
void js_producer_add_line(struct js_producer *producer, uint64_t file, int line, uint64_t start,
                          uint64_t end);

/* RULE holds call frame instructions. A unit has one CIE, which comes before its FDEs. */
void js_producer_add_cie(struct js_producer *producer, GByteArray *rule);
void js_producer_add_fde(struct js_producer *producer, const GByteArray *rule, uint64_t start,
                         uint64_t end);

void js_append_uleb128(GByteArray *out, uint64_t number);
void js_append_sleb128(GByteArray *out, int64_t number);
/* Appends the start of an entry to a location or range list. Two zeros end a list. */
void js_append_range(GByteArray *list, uint64_t start, uint64_t end);
